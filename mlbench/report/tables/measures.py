"""Tables of mean ± standard deviation: one a measure, or one a data set."""

import math
from collections.abc import Iterable, Sequence

from mlbench.analysis import comparison as analysis
from mlbench.analysis.results import Results
from mlbench.measures import find_measure, in_words
from mlbench.report.tables.captions import caption, with_arrow
from mlbench.report.tables.table import Cell, Row, Table
from mlbench.words import listed

DASH = "–"
_MARKS = {1: " ●", -1: " ○"}


def measure_table(results: Results, measure: str, name: str) -> Table:
    """Data sets down, algorithms across."""
    rows: list[Row] = [[dataset, *cells(results, dataset, measure)] for dataset in results.datasets]
    footer: list[Row] = []
    if _is_tested(results):
        records = (_record(results, each, results.datasets, [measure]) for each in results.algorithms)
        footer.append(["Win/tie/loss", *records])
    notes = gaps(results, [measure])
    ranks = analysis.ranks(results, measure)
    if ranks.testable:
        footer.append(["Average rank", *(f"{rank:.2f}" for rank in ranks.average_ranks.values())])
        notes += [f"The ranks leave out {listed(ranks.left_out)}."] if ranks.left_out else []
    header = ["Data set", *results.algorithms]
    number = results.style.numbers.get(measure, "")
    return Table(name, with_arrow(measure), caption(results, [measure]), header, rows, footer, notes, number)


def dataset_table(results: Results, dataset: str, name: str) -> Table:
    """Algorithms down, measures across."""
    results, measures = results.only(datasets=[dataset]), results.style.measures
    header = ["Algorithm", *map(with_arrow, measures)]
    columns: list[Sequence[str | Cell]] = [
        results.algorithms,
        *(cells(results, dataset, each) for each in measures),
    ]
    if _is_tested(results):
        header.append("Win/tie/loss")
        columns.append([_record(results, each, [dataset], measures) for each in results.algorithms])
    rows = list(zip(*columns, strict=True))
    number = results.style.numbers.get(dataset, "")
    text = caption(results, measures) if results.rows() else ""
    return Table(name, dataset, text, header, rows, notes=gaps(results, measures), number=number)


def cells(results: Results, dataset: str, measure: str) -> list[Cell]:
    """One data set's figure for each algorithm, with bold and the marks against the control."""
    bold, control = _bold(results, dataset, measure), results.style.control
    found = []
    for algorithm in results.algorithms:
        verdict = analysis.verdict(results, dataset, control, algorithm, measure) if control else None
        text = figure(results, dataset, algorithm, measure) + _MARKS.get(verdict or 0, "")
        found.append(Cell(text, algorithm in bold))
    return found


def figure(results: Results, dataset: str, algorithm: str, measure: str) -> str:
    values, digits = results.values(dataset, algorithm, measure), results.style.digits
    if len(values) < 2:
        return f"{values[0]:.{digits}f}" if len(values) else DASH
    return f"{values.mean():.{digits}f} ± {values.std(ddof=1):.{digits}f}"


def gaps(results: Results, measures: Iterable[str]) -> list[str]:
    """The reason for each dash, and for each mean over fewer splits than the protocol has."""
    notes = []
    for dataset in results.datasets:
        problems: dict[str, list[str]] = {}
        for algorithm in results.algorithms:
            problems.setdefault(results.entries[dataset, algorithm].problem, []).append(algorithm)
        complete = problems.pop("", [])
        for problem, algorithms in problems.items():
            whole = len(algorithms) == len(results.algorithms) > 1
            notes.append(f"{dataset if whole else f'{listed(algorithms)} on {dataset}'}: {problem}.")
        for measure in measures if complete else ():
            n_defined, n_splits = (
                len(results.values(dataset, complete[0], measure)),
                results.protocol.n_splits,
            )
            if n_defined < n_splits:
                notes.append(
                    f"{dataset}: the true labels leave {in_words(measure)} undefined on "
                    f"{n_splits - n_defined} of {n_splits} splits."
                )
    return notes


def _bold(results: Results, dataset: str, measure: str) -> set[str]:
    means = {each: analysis.mean(results, dataset, each, measure) for each in results.algorithms}
    means = {algorithm: mean for algorithm, mean in means.items() if not math.isnan(mean)}
    if len(results.algorithms) < 2 or not means:
        return set()
    best = (max if find_measure(measure).higher_is_better else min)(means, key=means.__getitem__)
    if results.style.bold == "tied" and analysis.paired_test(results):
        return {each for each in means if not analysis.verdict(results, dataset, best, each, measure)}
    # Figures that print alike are bold alike.
    digits = results.style.digits
    return {each for each, mean in means.items() if f"{mean:.{digits}f}" == f"{means[best]:.{digits}f}"}


def _is_tested(results: Results) -> bool:
    tested = results.style.control and analysis.paired_test(results) and results.rows()
    return bool(tested) and len(results.algorithms) > 1


def _record(results: Results, algorithm: str, datasets: Sequence[str], measures: Sequence[str]) -> str:
    control = str(results.style.control)
    if algorithm == control:
        return ""
    verdicts = [
        analysis.verdict(results, dataset, control, algorithm, each)
        for dataset in datasets
        for each in measures
    ]
    return "/".join(str(verdicts.count(verdict)) for verdict in (1, 0, -1))
