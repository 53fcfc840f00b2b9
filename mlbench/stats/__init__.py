"""Significance tests: numbers in, numbers out. No finite input gives NaN."""

from mlbench.stats.groups import joined_runs
from mlbench.stats.paired import PairedT, corrected_t, paired_t
from mlbench.stats.ranks import Friedman, average_ranks, bonferroni_dunn_cd, friedman, nemenyi_cd, rank_rows
from mlbench.stats.signed_ranks import Wilcoxon, holm, wilcoxon

__all__ = [
    "Friedman",
    "PairedT",
    "Wilcoxon",
    "average_ranks",
    "bonferroni_dunn_cd",
    "corrected_t",
    "friedman",
    "holm",
    "joined_runs",
    "nemenyi_cd",
    "paired_t",
    "rank_rows",
    "wilcoxon",
]
