"""Users' own classes and functions: what their code is made of, and how it is loaded."""

from mlbench.user_code.loading import UserCode, own_traceback
from mlbench.user_code.sources import Footprint

__all__ = ["Footprint", "UserCode", "own_traceback"]
