"""What a comparison found, in a few sentences that point to its tables and figures."""

from collections.abc import Iterator, Mapping, Sequence

from mlbench.grouping import grouped
from mlbench.measures import find_measure, in_words
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.results import Results
from mlbench.report.analysis.sweeps import SweepResults
from mlbench.report.document import Block, Figure, Findings, Prose, See
from mlbench.report.rank_wording import leaders
from mlbench.report.tables.table import Table
from mlbench.spec.notation import public_name
from mlbench.stats.comparison import RankTests
from mlbench.words import listed

_MOST_NAMES = 8


def best(results: Results, ranks: Mapping[str, RankTests], tables: Sequence[Table]) -> Iterator[Prose]:
    """Who leads on each measure. `ranks` has each measure's tests."""
    ranked = {measure: each for measure, each in ranks.items() if each.datasets}
    if len(results.algorithms) < 2 or not ranked:
        yield [f"We give the results of {listed(results.algorithms)}", See(tables), "."]
        return
    by_leader = grouped(ranked, lambda measure: leaders(ranked[measure]))
    what = "mean" if len(results.datasets) == 1 else "average rank"
    first, *others = by_leader
    clauses = [
        f"{_names(first)} {'has' if len(first) == 1 else 'share'} the best {what}",
        *map(_names, others),
    ]
    on = (listed(map(in_words, measures)) for measures in by_leader.values())
    yield [
        "; ".join(f"{clause} on {each}" for clause, each in zip(clauses, on, strict=True)),
        See(tables),
        ".",
    ]


def records(results: Results, tables: Sequence[Table]) -> Iterator[Prose]:
    found = [analysis.record(results, rival, results.style.measures) for rival in analysis.rivals(results)]
    wins, ties, losses = map(sum, zip(*found, strict=True))
    yield [
        f"Of {wins + ties + losses:,} comparisons with a rival on one data set and measure, "
        f"{results.style.control} is significantly better in {wins:,} and worse in {losses:,}",
        See(tables),
        ".",
    ]


def friedman(ranks: Mapping[str, RankTests], table: Table, figures: Sequence[Figure]) -> Iterator[Prose]:
    rejects = {in_words(measure): each.friedman.rejects for measure, each in ranks.items() if each.testable}
    rejected = [measure for measure in rejects if rejects[measure]]
    kept = [measure for measure in rejects if not rejects[measure]]
    if rejected and kept:
        verdict = f"rejects equal performance on {listed(rejected)}, but not on {listed(kept)}"
    elif rejected:
        verdict = f"rejects equal performance on {'every measure' if rejected[1:] else rejected[0]}"
    else:
        verdict = f"does not reject equal performance on {'any measure' if kept[1:] else listed(kept)}"
    if rejects:
        yield [f"Friedman's test {verdict}", See([table]), "."]
    if figures:
        yield ["The post-hoc tests are drawn on an axis of average ranks", See(figures), "."]


def wilcoxon(ranks: Mapping[str, RankTests], table: Table) -> Iterator[Prose]:
    tested = [each for each in ranks.values() if each.testable]
    n_pairs = sum(len(each.against_control) for each in tested)
    losses, wins = (sum(len(each.differing_rivals(better=side)) for each in tested) for side in (True, False))
    yield [
        f"Of {n_pairs:,} pairs of a rival and a measure, Wilcoxon's test over the data sets finds "
        f"{tested[0].control} better in {wins:,} and worse in {losses:,}",
        See([table]),
        ".",
    ]


def of_sweep(sweep: SweepResults, blocks: Sequence[Block]) -> Findings:
    varied = [surface for surface in sweep.surfaces if surface.axes]
    names = listed(public_name(name) for surface in varied for name in surface.axes)
    tables = [block for block in blocks if isinstance(block, Table)]
    figures = [block for block in blocks if isinstance(block, Figure) and block.shown]
    drawn: Prose = [", and draw the effect", See(figures)] if figures else []
    subject = f"We vary {names} of {listed(surface.method for surface in varied)}"
    return Findings(sweep.title, [[subject, See(tables), *drawn, "."]])


def by_title(ranks: Mapping[str, RankTests]) -> dict[str, RankTests]:
    return {find_measure(measure).title: each for measure, each in ranks.items()}


def _names(names: Sequence[str]) -> str:
    return listed(names) if len(names) <= _MOST_NAMES else f"{len(names)} algorithms"
