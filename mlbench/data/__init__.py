"""Multi-label data sets: the catalogue of named sets, and readers for a user's own files."""

from mlbench.data.dataset import Dataset
from mlbench.data.download import DataUnavailable
from mlbench.data.loading import load
from mlbench.data.summary import describe

__all__ = ["DataUnavailable", "Dataset", "describe", "load"]
