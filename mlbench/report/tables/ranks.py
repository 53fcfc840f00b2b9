"""Tables of average ranks, of Friedman's test and of Wilcoxon's."""

from collections.abc import Mapping

from mlbench.grouping import unique
from mlbench.report.rank_wording import (
    control_warnings,
    dataset_count,
    p_text,
    ranking_warnings,
    statistic_text,
)
from mlbench.report.tables.table import DASH, Cell, Row, Table
from mlbench.stats.comparison import Pair, RankTests
from mlbench.words import listed

_PAIR_HEADER = ("R+", "R−", "p", "Adjusted p")


def rank_cell(ranks: RankTests, algorithm: str, digits: int) -> Cell:
    """The average rank, in bold if it is the best."""
    if not ranks.datasets:
        return Cell(DASH)
    return Cell(f"{ranks.average_ranks[algorithm]:.{digits}f}", bold=ranks.place(algorithm) == 1)


def rank_table(ranks: RankTests) -> Table:
    return Table(
        "average-ranks",
        "Average ranks",
        f"Over {dataset_count(ranks)}; rank 1 is the best, and ties share their mean rank.",
        ["Algorithm", "Average rank"],
        [[algorithm, rank_cell(ranks, algorithm, 3)] for algorithm in ranks.order],
    )


def friedman_table(by_measure: Mapping[str, RankTests], *, name: str = "friedman", number: str = "") -> Table:
    """Friedman's test with one row a measure."""
    rows = []
    for measure, comparison in by_measure.items():
        result = comparison.friedman
        figures = [*map(statistic_text, (result.chi2, result.f, result.critical_f)), p_text(result.p_value)]
        verdict = [*figures, "yes" if result.rejects else "no"] if comparison.testable else [DASH] * 5
        rows.append([measure, str(len(comparison.average_ranks)), str(len(comparison.datasets)), *verdict])
    alphas = listed(f"{comparison.alpha:g}" for comparison in by_measure.values())
    return Table(
        name,
        "Friedman's test",
        f"For k algorithms on N data sets: Iman and Davenport's F, and its critical value at α = {alphas}.",
        ["Measure", "k", "N", "χ²", "F", "Critical F", "p", "Rejects"],
        rows,
        warnings=unique(text for ranks in by_measure.values() for text in ranking_warnings(ranks)),
        number=number,
    )


def overview_table(by_measure: Mapping[str, RankTests], *, name: str = "overview") -> Table:
    """Average ranks on all measures, the algorithm with the best mean first."""
    tests = list(by_measure.values())
    order = sorted(tests[0].average_ranks, key=lambda each: sum(ranks.average_ranks[each] for ranks in tests))
    rows: list[Row] = [
        [algorithm, *(rank_cell(ranks, algorithm, 2) for ranks in tests)] for algorithm in order
    ]
    caption = "Over the data sets, the best in bold."
    return Table(name, "Average ranks", caption, ["Algorithm", *by_measure], rows)


def wilcoxon_table(ranks: RankTests) -> Table:
    """Every pair of algorithms on one measure."""
    return Table(
        "wilcoxon-holm",
        "Wilcoxon signed-rank tests",
        f"R+ sums the ranks where the first is better, over {dataset_count(ranks)}; two-sided p is bold if "
        f"below {ranks.alpha:g} after Holm's correction over all pairs.",
        ["First", "Second", *_PAIR_HEADER],
        [[pair.first, pair.second, *_pair_cells(pair, ranks.alpha)] for pair in ranks.pairs.values()],
        keys=2,
    )


def control_table(by_measure: Mapping[str, RankTests], *, name: str = "wilcoxon-control") -> Table:
    """The control against each rival, on each measure. A single measure may be called ""."""
    first = next(iter(by_measure.values()))
    table = Table(
        name,
        f"{first.required_control} against each rival by Wilcoxon's test",
        f"R+ sums the ranks where it is better; two-sided p is bold if below {first.alpha:g} after Holm's "
        "correction over the rivals.",
        ["Measure", "Rival", *_PAIR_HEADER],
        [
            [measure, rival, *_pair_cells(pair, ranks.alpha)]
            for measure, ranks in by_measure.items()
            for rival, pair in ranks.against_control.items()
        ],
        keys=2,
        warnings=unique(text for ranks in by_measure.values() for text in control_warnings(ranks)),
    )
    return table if any(by_measure) else table.without("Measure")


def _pair_cells(pair: Pair, alpha: float) -> list[str | Cell]:
    adjusted = Cell(p_text(pair.adjusted_p_value), bold=pair.adjusted_p_value < alpha)
    return [f"{pair.r_plus:.1f}", f"{pair.r_minus:.1f}", p_text(pair.p_value), adjusted]
