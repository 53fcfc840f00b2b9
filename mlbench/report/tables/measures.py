"""Tables of mean ± standard deviation: one a measure, one a data set, or one of all."""

import math
import shlex
from collections.abc import Mapping, Sequence

from mlbench.measures import find_measure, in_words
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.results import Results
from mlbench.report.tables.captions import caption, named_test, with_arrow
from mlbench.report.tables.table import DASH, Cell, Row, Section, Table
from mlbench.words import listed

STALE = " (stale)"
MARKS = {1: " ●", -1: " ○"}


def measure_table(results: Results, measure: str, name: str) -> Table:
    """Data sets down, algorithms across."""
    section = measure_section(results, measure)
    return Table(
        name,
        section.title,
        caption(results),
        ["Data set", *results.algorithms],
        section.rows,
        section.footer,
        [*gap_notes(results, [measure]), *unranked_notes(results, [measure])],
        results.style.numbers.get(measure, ""),
        gaps(results, [measure]),
    )


def stacked_table(results: Results, name: str) -> Table:
    """The tables of all measures, one below another."""
    measures = results.style.measures
    return Table(
        name,
        results.title or "Results",
        caption(results),
        ["Data set", *results.algorithms],
        [],
        notes=[*gap_notes(results, measures), *unranked_notes(results, measures)],
        number=results.style.numbers.get("stacked", ""),
        warnings=gaps(results, measures),
        sections=[measure_section(results, measure) for measure in measures],
    )


def measure_section(results: Results, measure: str) -> Section:
    rows: list[Row] = [[dataset, *cells(results, dataset, measure)] for dataset in results.datasets]
    footer: list[Row] = []
    if analysis.has_records(results):
        footer.append(
            ["Win/tie/loss", *(record_text([results], each, [measure]) for each in results.algorithms)]
        )
    if (ranks := analysis.ranks(results, measure)).testable:
        footer.append(["Average rank", *(f"{rank:.2f}" for rank in ranks.average_ranks.values())])
    return Section(with_arrow(measure), rows, footer)


def dataset_table(results: Results, dataset: str, name: str) -> Table:
    """Algorithms down, measures across."""
    results, measures = results.only(datasets=[dataset]), results.style.measures
    header = ["Algorithm", *map(with_arrow, measures)]
    columns: list[Sequence[str | Cell]] = [
        results.algorithms,
        *(cells(results, dataset, each) for each in measures),
    ]
    if analysis.has_records(results):
        header.append("Win/tie/loss")
        columns.append([record_text([results], each, measures) for each in results.algorithms])
    return Table(
        name,
        dataset,
        caption(results) if results.rows() else "",
        header,
        list(zip(*columns, strict=True)),
        notes=gap_notes(results, measures),
        number=results.style.numbers.get(dataset, ""),
        warnings=gaps(results, measures),
    )


def records_table(results: Results, name: str) -> Table:
    """Rivals down, measures across."""
    measures, rivals = results.style.measures, analysis.rivals(results)
    counts = {rival: [analysis.record(results, rival, [each]) for each in measures] for rival in rivals}
    totals = [_summed(column) for column in zip(*counts.values(), strict=True)]

    def line(title: str, records: Sequence[tuple[int, ...]]) -> Row:
        total = [_summed(records)] if len(measures) > 1 else []
        return [title, *("/".join(map(str, each)) for each in (*records, *total))]

    return Table(
        name,
        f"Win/tie/loss of {results.style.control}",
        "The number of data sets on which it is significantly better/not separated/significantly worse "
        f"({named_test(results)}).",
        [
            "Rival",
            *(find_measure(each).title for each in measures),
            *(["In all"] if len(measures) > 1 else []),
        ],
        [line(rival, records) for rival, records in counts.items()],
        [line("In all", totals)] if len(rivals) > 1 else [],
    )


def cells(results: Results, dataset: str, measure: str) -> list[Cell]:
    """One data set's figure for each algorithm, with its rank, bold and the marks against the control."""
    bold, control = _bold(results, dataset, measure), results.style.control
    is_ranked = results.style.ranks and len(results.algorithms) > 1
    places = analysis.places(results, dataset, measure) if is_ranked else {}
    found = []
    for algorithm in results.algorithms:
        verdict = analysis.verdict(results, dataset, control, algorithm, measure) if control else None
        text = figure(results, dataset, algorithm, measure) + (f" ({places[algorithm]:g})" if places else "")
        found.append(Cell(text + MARKS.get(verdict or 0, ""), algorithm in bold))
    return found


def figure(results: Results, dataset: str, algorithm: str, measure: str) -> str:
    values, digits = results.values(dataset, algorithm, measure), results.style.digits
    if not len(values):
        return DASH
    spread = f" ± {values.std(ddof=1):.{digits}f}" if results.style.std and len(values) > 1 else ""
    mark = STALE if results.entries[dataset, algorithm].stale else ""
    return f"{values.mean():.{digits}f}{spread}{mark}"


def gaps(results: Results, measures: Sequence[str]) -> list[str]:
    """For the author: the reason for each dash."""
    warnings = []
    for dataset in results.datasets:
        problems: dict[str, list[str]] = {}
        for algorithm in results.algorithms:
            problems.setdefault(results.entries[dataset, algorithm].problem, []).append(algorithm)
        complete = problems.pop("", [])
        for measure in measures:
            lacking = [
                each
                for each in complete
                if results.entries[dataset, each].lacks(measure, results.style.convention)
            ]
            problem = (
                f"no predictions are kept to give {in_words(measure)}; "
                f"mlbench run --measure {measure} computes just those tasks again"
            )
            problems |= {problem: lacking} if lacking else {}
        for problem, algorithms in problems.items():
            whole = len(algorithms) == len(results.algorithms) > 1
            warnings.append(f"{dataset if whole else f'{listed(algorithms)} on {dataset}'}: {problem}.")
    return warnings


def gap_notes(results: Results, measures: Sequence[str]) -> list[str]:
    """For the reader: what a dash means, and which means are over fewer splits than the protocol has."""
    notes = ["Dashes mark missing results."] if gaps(results, measures) else []
    if any(entry.stale for entry in results.entries.values()):
        notes.append(f"{STALE.strip()} marks a figure whose code or data has changed since it ran.")
    n_splits = results.protocol.n_splits
    for dataset in results.datasets:
        entries = [results.entries[dataset, each] for each in results.algorithms]
        for measure in measures:
            values = max((entry.values(measure, results.style.convention) for entry in entries), key=len)
            if n_undefined := sum(map(math.isnan, values)):
                notes.append(
                    f"{dataset}: the true labels leave {in_words(measure)} undefined on "
                    f"{n_undefined} of {n_splits} splits."
                )
    return [*notes, *_tuning_notes(results)]


def _tuning_notes(results: Results) -> list[str]:
    notes = [
        f"{listed(names)} {'were' if names[1:] else 'was'} not tuned, "
        f"but took the parameters chosen for {lender}."
        for lender, names in analysis.ablations([results]).items()
    ]
    by_algorithm = analysis.rows_by_algorithm([results])
    if hurried := [name for name, rows in by_algorithm.items() if any(row.search.cut_short for row in rows)]:
        notes.append(f"Some searches of {listed(hurried)} ended at their time limit.")
    return notes


def unranked_notes(results: Results, measures: Sequence[str]) -> list[str]:
    tests = (analysis.ranks(results, measure) for measure in measures)
    left_out = [name for ranks in tests if ranks.testable for name in ranks.left_out]
    notes = [f"The ranks leave out {listed(left_out)}."] if left_out else []
    if results.style.missing == "last" and any(entry.has_failed for entry in results.entries.values()):
        notes.append("An algorithm that failed on a data set ranks last there.")
    return notes


def ranking_advice(results: Results) -> list[str]:
    """For the author: how to keep in the ranks the data sets that some algorithms lack."""
    if not analysis.has_rank_tests(results):
        return []
    is_last = results.style.missing == "last"
    holes = [
        cell
        for cell, entry in results.entries.items()
        if entry.problem and not (is_last and entry.has_failed)
    ]
    holes = [(dataset, name) for dataset, name in holes if results.rows(dataset)]
    others = [name for name in results.algorithms if name not in {name for _, name in holes}]
    ways = [f"name the others with --algo {shlex.join(others)}"] if len(others) > 1 else []
    if any(results.entries[cell].has_failed for cell in holes):
        ways.append("put failures last with --missing last")
    if not holes or not ways:
        return []
    lacking, datasets = listed(name for _, name in holes), listed(dataset for dataset, _ in holes)
    return [f"For want of {lacking}, all ranks leave out {datasets}. To avoid that, {', or '.join(ways)}."]


def _bold(results: Results, dataset: str, measure: str) -> set[str]:
    means = {each: analysis.mean(results, dataset, each, measure) for each in results.algorithms}
    means = {algorithm: mean for algorithm, mean in means.items() if not math.isnan(mean)}
    if len(results.algorithms) < 2 or not means:
        return set()
    higher_is_better = find_measure(measure).higher_is_better
    if results.style.bold == "tied" and analysis.paired_test(results):
        best = (max if higher_is_better else min)(means, key=means.__getitem__)
        return {each for each in means if not analysis.verdict(results, dataset, best, each, measure)}
    # Ranks beside the figures tell apart those that print alike.
    return best_of(means, higher_is_better, 12 if results.style.ranks else results.style.digits)


def best_of(means: Mapping[str, float], higher_is_better: bool, digits: int) -> set[str]:
    """The best, and all that print like it."""
    best = (max if higher_is_better else min)(means.values())
    return {each for each, mean in means.items() if f"{mean:.{digits}f}" == f"{best:.{digits}f}"}


def record_text(parts: Sequence[Results], rival: str, measures: Sequence[str]) -> str:
    """The control's wins, ties and losses against a rival, summed over the parts."""
    if rival == parts[0].style.control or not analysis.has_records(parts[0]):
        return ""
    return "/".join(map(str, _summed([analysis.record(results, rival, measures) for results in parts])))


def _summed(records: Sequence[tuple[int, ...]]) -> tuple[int, ...]:
    return tuple(map(sum, zip(*records, strict=True)))
