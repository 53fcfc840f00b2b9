"""Arithmetic that the measures share."""

import numpy as np

from mlbench.arrays import Array


def ratio(numerator: Array, denominator: Array) -> Array:
    """Divide counts; where the denominator is 0 so is the numerator, and the result is 0."""
    return numerator / np.maximum(denominator, 1)


def mean(values: Array) -> float:
    """NaN where there is nothing to average."""
    return float(values.mean()) if values.size else float("nan")


def mean_of_defined(values: Array) -> float:
    return mean(values[~np.isnan(values)])
