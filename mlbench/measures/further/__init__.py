"""The built-in measures that are computed on request. Each module lists its own in `MEASURES`."""

MODULES = (
    "top_k",
    "propensity",
    "micro_auc",
    "macro_average_precision",
    "normalised_coverage",
)
