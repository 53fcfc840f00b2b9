"""Multi-label data sets: the catalogue of named sets, and readers for a user's own files."""

from mlbench.data.dataset import Dataset
from mlbench.data.download import DataUnavailable
from mlbench.data.loading import is_named, load
from mlbench.data.matrix import read_matrix
from mlbench.data.summary import describe

__all__ = ["DataUnavailable", "Dataset", "describe", "is_named", "load", "read_matrix"]
