"""The tables that only a paper has. Each holds what a report spreads over several."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from mlbench.grouping import grouped, unique
from mlbench.measures import find_measure
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.results import Results
from mlbench.report.rank_wording import POST_HOC
from mlbench.report.render.latex_table import Room, room_for
from mlbench.report.render.latex_text import Typesetter
from mlbench.report.tables.captions import caption, named_test, with_arrow
from mlbench.report.tables.context import CHOSEN, choices_tables
from mlbench.report.tables.measures import (
    MARKS,
    STALE,
    best_of,
    cells,
    gap_notes,
    record_text,
    unranked_notes,
)
from mlbench.report.tables.ranks import rank_cell
from mlbench.report.tables.table import DASH, Cell, Row, Section, Table
from mlbench.stats import RankTests

Cells: TypeAlias = Mapping[tuple[str, str], Sequence[Cell]]  # by data set and measure, one for each algorithm

_LEADING_ZERO = r"\b0(?=\.\d)"


def fitted_results(results: Results, name: str, setter: Typesetter) -> tuple[Table, Results]:
    """The results in the form that suits the page, and what of them that form shows.

    To stay within one float it gives up the standard deviations. If it then takes more than two, or two
    with its columns split, it gives up measures.
    """
    leading = results.style.leading
    found = {
        (dataset, each): cells(results, dataset, each) for dataset in results.datasets for each in leading
    }
    by_std = {results.style.std: found, False: _without(r" ± [\d.]+", found)}
    for n_measures in range(len(leading), 0, -1):
        measures = tuple(each for each in results.style.measures if each in leading[:n_measures])
        forms: list[tuple[Room, Table, Results]] = []
        for std, its_cells in by_std.items():
            shown = replace(results, style=replace(results.style, measures=measures, std=std))
            tables = (
                *_forms(shown, its_cells, name),
                *_forms(shown, _without(_LEADING_ZERO, its_cells), name),
            )
            forms += [(room_for(table, setter), table, shown) for table in tables]
        room, table, shown = min(forms, key=lambda form: _cost(form[0], form[2]))
        if room.n_floats <= (1 if room.is_split else 2):
            break
    return table, shown


def _cost(room: Room, shown: Results) -> tuple[float, ...]:
    return room.n_floats, room.is_split, not shown.style.std, room.area


def _forms(results: Results, found: Cells, name: str) -> Iterator[Table]:
    """With the data sets down, and across."""
    algorithms, datasets, measures = results.algorithms, results.datasets, results.style.measures

    def turned(title: str, columns: Sequence[Sequence[Cell]]) -> Section:
        return Section(title, list(zip(algorithms, *columns, strict=True)))

    if results.style.layout == "datasets":
        by_dataset = [turned(each, [found[each, measure] for measure in measures]) for each in datasets]
        layouts = [(["Algorithm", *map(with_arrow, measures)], by_dataset)]
    else:
        down = [Section(with_arrow(m), [[each, *found[each, m]] for each in datasets]) for m in measures]
        across = [turned(with_arrow(m), [found[each, m] for each in datasets]) for m in measures]
        layouts = [(["Data set", *algorithms], down), (["Algorithm", *datasets], across)]
    title, notes = results.title or "Results", gap_notes(results, measures)
    for header, sections in layouts:
        yield Table(name, title, caption(results), header, [], notes=notes, sections=sections)


def _without(pattern: str, found: Cells) -> Cells:
    return {
        key: [replace(cell, text=re.sub(pattern, "", cell.text)) for cell in row]
        for key, row in found.items()
    }


def tests_table(
    columns: Mapping[str, RankTests], test: str, parts: Sequence[Results], name: str, title: str
) -> Table:
    """Average ranks with the post-hoc test's marks, Friedman's test, and the record over `parts`."""
    first, control = parts[0], parts[0].style.control

    def marked(ranks: RankTests, algorithm: str) -> Cell:
        cell, side = rank_cell(ranks, algorithm, 2), ranks.standing(algorithm, test)
        return replace(cell, text=cell.text + MARKS.get(side, ""))

    tests = list(columns.values())
    header: Row = ["Algorithm", *columns]
    rows: list[Row] = [[each, *(marked(ranks, each) for ranks in tests)] for each in first.algorithms]
    footer: list[Row] = [
        ["Friedman F", *(f"{ranks.friedman.f:.2f}".replace("inf", "∞") for ranks in tests)],
        ["p", *(_p_value(ranks.friedman.p_value) for ranks in tests)],
    ]
    if tests[0].cd(test):
        footer.append(["CD", *(f"{ranks.cd(test):.2f}" for ranks in tests)])
    text = f"The best in bold. CD is the critical difference of {POST_HOC[test]}" if footer[2:] else ""
    text = f"{text} (α = {tests[0].alpha:g})." if text else "The best in bold."
    if control:
        by = "that test" if footer[2:] else POST_HOC[test]
        text += f" ●/○: {control} is significantly better/worse by {by}."
    if analysis.has_records(first):
        header = [*header, "W/T/L"]
        rows = [
            [*row, record_text(parts, each, first.style.measures)]
            for row, each in zip(rows, first.algorithms, strict=True)
        ]
        footer = [[*row, ""] for row in footer]
        text += f" {_on_records(first)}"
    notes = unique(note for results in parts for note in unranked_notes(results, results.style.measures))
    return Table(name, title, text, header, rows, footer, notes)


def ablations_table(ablations: Sequence[Results], name: str) -> Table:
    """Each variant's mean over the data sets. The ablations share their measures."""
    measures = ablations[0].style.measures
    tested = next(filter(analysis.has_records, ablations), None)
    has_gaps = any(entry.problem for results in ablations for entry in results.entries.values())
    where = "the data sets on which all variants have results" if has_gaps else "the data sets"
    if len(datasets := unique(name for results in ablations for name in results.datasets)) == 1:
        where = f"the splits of {datasets[0]}"
    text, sections = f"Mean over {where}, the best in bold.", []
    for results in ablations:
        columns: list[Sequence[str | Cell]] = [_mean_cells(results, each) for each in measures]
        if tested:
            columns.append([record_text([results], each, measures) for each in results.algorithms])
        rows = list(zip(results.algorithms, *columns, strict=True))
        sections.append(Section(results.title if ablations[1:] else "", rows))
    return Table(
        name,
        "Ablations" if ablations[1:] else "Ablation",
        text + (f" {_on_records(tested, 'the full method')}" if tested else ""),
        ["Variant", *(find_measure(each).title for each in measures), *(["W/T/L"] if tested else [])],
        [],
        notes=unique(note for results in ablations for note in gap_notes(results, measures)),
        sections=sections,
    )


def chosen_table(results: Results, prefix: str) -> Table | None:
    """What the searches chose: a row for each algorithm's parameter, and the data sets across."""
    tables, rows = list(choices_tables(results, prefix)), []
    for table in tables:
        by_dataset = {row[0]: row for row in table.rows}
        for column, parameter in enumerate(table.header[1:], 1):
            values = (by_dataset[each][column] if each in by_dataset else DASH for each in results.datasets)
            rows.append([table.title.removeprefix(CHOSEN) if column == 1 else "", parameter, *values])
    if not tables:
        return None
    header = ["Algorithm", "Parameter", *results.datasets]
    return Table(f"{prefix}chosen", "What the searches chose", tables[0].caption, header, rows, keys=2)


def merged(tables: Sequence[Table]) -> Iterator[Table]:
    """Tables that read alike become the sections of one."""
    for alike in grouped(tables, lambda table: (tuple(table.header), table.caption)).values():
        sections = [Section(table.title, table.rows) for table in alike]
        notes = unique(note for table in alike for note in table.notes)
        yield replace(alike[0], title="Results in full", rows=(), sections=sections, notes=notes)


def _mean_cells(results: Results, measure: str) -> list[Cell]:
    complete = analysis.means(results, measure).dropna()
    if complete.empty:
        return [Cell(DASH)] * len(results.algorithms)
    means, digits = complete.mean().to_dict(), results.style.digits
    stale = {algorithm for (_, algorithm), entry in results.entries.items() if entry.stale}
    best = best_of(means, find_measure(measure).higher_is_better, digits)
    return [Cell(f"{means[each]:.{digits}f}{STALE if each in stale else ''}", each in best) for each in means]


def _on_records(results: Results, subject: str = "") -> str:
    return (
        f"W/T/L: wins, ties and losses of {subject or results.style.control} on single data sets "
        f"({named_test(results)})."
    )


def _p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"
