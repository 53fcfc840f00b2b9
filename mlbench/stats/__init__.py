"""Significance tests: numbers in, numbers out. No finite input gives NaN.

The distributions come from scipy.special: importing scipy.stats takes longer than making a report.
"""

from mlbench.stats.bayesian import Chances, CorrelatedT, SignedRank, correlated_t, signed_rank
from mlbench.stats.comparison import Pair, RankTests, compare
from mlbench.stats.elo import Elo, elo
from mlbench.stats.groups import joined_runs
from mlbench.stats.paired import PairedT, corrected_t, paired_t
from mlbench.stats.ranks import Friedman, average_ranks, bonferroni_dunn_cd, friedman, nemenyi_cd, rank_rows
from mlbench.stats.signed_ranks import Wilcoxon, holm, wilcoxon

__all__ = [
    "Chances",
    "CorrelatedT",
    "Elo",
    "Friedman",
    "Pair",
    "PairedT",
    "RankTests",
    "SignedRank",
    "Wilcoxon",
    "average_ranks",
    "bonferroni_dunn_cd",
    "compare",
    "corrected_t",
    "correlated_t",
    "elo",
    "friedman",
    "holm",
    "joined_runs",
    "nemenyi_cd",
    "paired_t",
    "rank_rows",
    "signed_rank",
    "wilcoxon",
]
