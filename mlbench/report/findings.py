"""What a comparison found, in a few sentences that point to its tables and figures."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mlbench.grouping import grouped
from mlbench.measures import find_measure, in_words
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.results import Results
from mlbench.report.analysis.sweeps import Surface, SweepResults
from mlbench.report.document import Block, Figure, Findings, Prose, See
from mlbench.report.rank_wording import POST_HOC, leaders
from mlbench.report.sweeps import axis_title
from mlbench.report.tables.table import Table
from mlbench.stats.comparison import RankTests
from mlbench.words import listed

_MOST_NAMES = 8
_MOST_CLAUSES = 3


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
    on = (_measures(measures, ranked) for measures in by_leader.values())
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


def friedman(
    ranks: Mapping[str, RankTests], tables: Sequence[Table], figures: Sequence[Figure]
) -> Iterator[Prose]:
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
        yield [f"Friedman's test {verdict}", See(tables), "."]
    if figures:
        yield ["The post-hoc tests are drawn on an axis of average ranks", See(figures), "."]


def wilcoxon(ranks: Mapping[str, RankTests], tables: Sequence[Table]) -> Iterator[Prose]:
    tested = [each for each in ranks.values() if each.testable]
    n_pairs = sum(len(each.against_control) for each in tested)
    losses, wins = (sum(len(each.differing_rivals(better=side)) for each in tested) for side in (True, False))
    yield [
        f"Of {n_pairs:,} pairs of a rival and a measure, Wilcoxon's test over the data sets finds "
        f"{tested[0].control} better in {wins:,} and worse in {losses:,}",
        See(tables),
        ".",
    ]


def post_hoc(ranks: Mapping[str, RankTests], test: str, figures: Sequence[Figure]) -> Prose:
    """Whom the test separates from the control: by name, or by count where that would take too long."""
    first = next(iter(ranks.values()))
    if not first.control:
        return [f"The diagrams show which algorithms {POST_HOC[test]} separates", See(figures), "."]
    clauses = []
    for side, relation in ((1, "better"), (-1, "worse")):
        where = {
            name: tuple(measure for measure in ranks if ranks[measure].standing(name, test) == side)
            for name in first.average_ranks
        }
        by_measures = grouped((name for name in where if where[name]), where.__getitem__)
        if len(by_measures) > _MOST_CLAUSES or sum(map(len, by_measures.values())) > _MOST_NAMES:
            n_pairs = len(ranks) * (len(where) - 1)
            clauses.append(
                f"{relation} in {sum(map(len, where.values()))} of {n_pairs} pairs of a rival and a measure"
            )
        else:
            clauses += [
                f"{relation} than {listed(names)} on {_measures(measures, ranks)}"
                for measures, names in by_measures.items()
            ]
    verdict = f"is significantly {'; '.join(clauses)}" if clauses else "is not separated from any rival"
    return [f"By {POST_HOC[test]}", See(figures), f", {first.control} {verdict}."]


def of_ablation(results: Results, tables: Sequence[Table]) -> Iterator[Prose]:
    control, measures = results.style.control, results.style.measures
    if not analysis.has_records(results):
        yield [f"We set {results.algorithms[0]} beside {listed(results.algorithms[1:])}", See(tables), "."]
        return
    found = {f"“{rival}”": analysis.record(results, rival, measures) for rival in analysis.rivals(results)}
    yield [f"We set {control} against {'its variants' if len(found) > 1 else 'a variant'}", See(tables), "."]
    alike = [name for name, (wins, ties, losses) in found.items() if ties and not wins + losses]
    if differing := [
        f"better than {name} in {wins} of {wins + ties + losses} and worse in {losses}"
        for name, (wins, ties, losses) in found.items()
        if wins + losses
    ]:
        yield [f"In comparisons on one data set and measure, it is significantly {'; '.join(differing)}."]
    if alike:
        yield [f"No comparison on one data set and measure separates it from {listed(alike)}."]


def sensitivity(surfaces: Sequence[Surface], measure: str) -> Iterator[Prose]:
    """How far the measure moves, where it moves least and most."""
    drawn = [each for each in surfaces if not np.isnan(each.means(measure)).any()]
    spans = sorted((float(np.ptp(each.means(measure))), each.dataset, each.method) for each in drawn)
    has_methods = len({each.method for each in drawn}) > 1
    ends = [
        f"{span:.3f} ({f'{method} on ' if has_methods else ''}{dataset})"
        for span, dataset, method in (spans[:1] + spans[1:][-1:])
    ]
    if ends:
        amount = f"between {ends[0]} and {ends[1]}" if ends[1:] else ends[0]
        yield [f"Over these values, {in_words(measure)} moves by {amount}."]


def of_sweep(sweep: SweepResults, blocks: Sequence[Block]) -> Findings:
    surfaces = [surface for surface in sweep.surfaces if surface.axes]
    tables = [block for block in blocks if isinstance(block, Table)]
    figures = [block for block in blocks if isinstance(block, Figure) and block.shown]
    drawn: Prose = [", and draw the effect" if tables else "", See(figures)] if figures else []
    subject = f"We vary {varied(surfaces)} of {listed(surface.method for surface in surfaces)}"
    return Findings(sweep.title, [[subject, See(tables), *drawn, "."]])


def varied(surfaces: Sequence[Surface]) -> str:
    """A sweep's parameters, in a sentence."""
    titles = (axis_title(name, values) for surface in surfaces for name, values in surface.axes.items())
    return listed(f"the {title.lower()}" if " " in title else title for title in titles)


def by_title(ranks: Mapping[str, RankTests]) -> dict[str, RankTests]:
    return {find_measure(measure).title: each for measure, each in ranks.items()}


def _measures(some: Sequence[str], among: Mapping[str, RankTests]) -> str:
    return "every measure" if len(some) == len(among) > 1 else listed(map(in_words, some))


def _names(names: Sequence[str]) -> str:
    return listed(names) if len(names) <= _MOST_NAMES else f"{len(names)} algorithms"
