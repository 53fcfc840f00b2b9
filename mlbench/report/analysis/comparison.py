"""The numbers behind a comparison's tables and claims."""

import math
from collections.abc import Sequence
from functools import lru_cache

import pandas as pd

from mlbench import stats
from mlbench.grouping import grouped, unique
from mlbench.measures import find_measure
from mlbench.report.analysis.results import Results
from mlbench.store.row import Row

_SAME = 1e-12  # means closer than this differ only by rounding


def mean(results: Results, dataset: str, algorithm: str, measure: str) -> float:
    """NaN where the entry is incomplete, or the measure is defined on none of its splits."""
    values = results.values(dataset, algorithm, measure)
    return float(values.mean()) if len(values) else math.nan


def means(results: Results, measure: str) -> pd.DataFrame:
    """A row a data set, a column an algorithm."""
    table = [
        [mean(results, dataset, each, measure) for each in results.algorithms] for dataset in results.datasets
    ]
    return pd.DataFrame(table, results.datasets, results.algorithms)


def lead(results: Results, dataset: str, first: str, second: str, measure: str) -> float:
    """How much better the first's mean is than the second's."""
    difference = mean(results, dataset, first, measure) - mean(results, dataset, second, measure)
    difference = 0.0 if abs(difference) < _SAME else difference
    return difference if find_measure(measure).higher_is_better else -difference


def paired_test(results: Results) -> str | None:
    """The test that applies.

    Training orders of one given split share their test rows, so any two deterministic methods would differ
    with p = 0. No correction mends that, and they are tested only where the plain test is asked for.
    """
    if results.protocol.n_splits < 2 or (results.protocol.is_given and results.style.test != "t"):
        return None
    return results.style.test


@lru_cache(maxsize=20_000)  # several tables and sentences ask for each
def verdict(results: Results, dataset: str, first: str, second: str, measure: str) -> int | None:
    """1 where the paired test finds the first better, -1 worse, 0 neither; None where it cannot be run."""
    a, b = (results.values(dataset, algorithm, measure) for algorithm in (first, second))
    if min(len(a), len(b)) < 2 or not paired_test(results):
        return None
    ratio = test_to_train(results, dataset) if paired_test(results) == "corrected-t" else 0
    if stats.corrected_t(a, b, ratio).p_value >= results.style.alpha:
        return 0
    ahead = lead(results, dataset, first, second, measure)
    return (ahead > 0) - (ahead < 0)


def test_to_train(results: Results, dataset: str) -> float:
    """Test rows over training rows. For plain k-fold cross-validation that is 1 / (k - 1)."""
    rows = results.rows(dataset)
    if results.protocol.folds > 1 and not rows[0].task.condition.startswith("train"):
        return 1 / (results.protocol.folds - 1)
    return sum(row.result.n_test for row in rows) / sum(row.result.n_train for row in rows)


def ranked_means(results: Results, measure: str) -> pd.DataFrame:
    """The means as the ranks see them. Under `missing = "last"`, a failure is worse than any figure."""
    table = means(results, measure)
    if results.style.missing != "last":
        return table
    failed = [[results.entries[name, each].has_failed for each in table.columns] for name in table.index]
    # So far behind that Wilcoxon's test, too, counts it above any real difference.
    margin = 2 * (table.max(axis=None) - table.min(axis=None)) + 1
    worst = (
        table.min(axis=1) - margin if find_measure(measure).higher_is_better else table.max(axis=1) + margin
    )
    return table.mask(pd.DataFrame(failed, table.index, table.columns), worst, axis=0)


def ranks(results: Results, measure: str) -> stats.RankTests:
    return stats.compare(
        ranked_means(results, measure),
        higher_is_better=find_measure(measure).higher_is_better,
        control=results.style.control,
        alpha=results.style.alpha,
    )


def all_ranks(results: Results) -> dict[str, stats.RankTests]:
    return {measure: ranks(results, measure) for measure in results.style.measures}


def tested_ranks(results: Results) -> dict[str, stats.RankTests]:
    """For each measure whose rank tests are wanted, and can be run."""
    found = all_ranks(results) if has_rank_tests(results) else {}
    return {measure: each for measure, each in found.items() if each.testable}


def places(results: Results, dataset: str, measure: str) -> dict[str, float]:
    """Each algorithm's rank on one data set; none where the rank tests leave that data set out."""
    tests = ranks(results.only(datasets=[dataset]), measure)
    return tests.average_ranks if tests.datasets else {}


def record(results: Results, rival: str, measures: Sequence[str]) -> tuple[int, int, int]:
    """The control's wins, ties and losses against a rival by the paired test, over data sets and measures."""
    control = str(results.style.control)
    found = [verdict(results, name, control, rival, each) for name in results.datasets for each in measures]
    return found.count(1), found.count(0), found.count(-1)


def rows_by_algorithm(parts: Sequence[Results]) -> dict[str, list[Row]]:
    """The complete rows of each algorithm that has any."""
    names = unique(name for results in parts for name in results.algorithms)
    found = {name: [row for results in parts for row in results.rows(algorithm=name)] for name in names}
    return {name: rows for name, rows in found.items() if rows}


def methods(parts: Sequence[Results]) -> dict[str, str]:
    """The registered name behind each algorithm's label."""
    return {name: rows[0].task.method for name, rows in rows_by_algorithm(parts).items()}


def reused(parts: Sequence[Results]) -> list[str]:
    """The algorithms that have rows from the results that ship with mlbench."""
    return [name for name, rows in rows_by_algorithm(parts).items() if any(row.origin.reused for row in rows)]


def ablations(parts: Sequence[Results]) -> dict[str, list[str]]:
    """For each algorithm that lends its search, those that take its parameters."""
    lenders = {name: rows[0].request.tuned_like for name, rows in rows_by_algorithm(parts).items()}
    return grouped((name for name in lenders if lenders[name]), lenders.__getitem__)


def rivals(results: Results) -> list[str]:
    """All algorithms but the control."""
    return [algorithm for algorithm in results.algorithms if algorithm != results.style.control]


def has_records(results: Results) -> bool:
    """Whether a control is tested against rivals on each data set."""
    return bool(results.style.control and paired_test(results) and rivals(results) and results.rows())


def has_rank_tests(results: Results) -> bool:
    return results.style.diagrams != () and len(results.datasets) > 1 and len(results.algorithms) > 1


def post_hoc_tests(results: Results, tests: stats.RankTests) -> list[str]:
    """Those that apply, and whose diagrams are wanted."""
    wanted = results.style.diagrams
    return [test for test in tests.tests if wanted is None or test in wanted]
