"""What `train` says of its model: the estimate, each label's figures, the columns, and the curves."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from mlbench.data.sheet import some
from mlbench.measures import find_measure, in_words
from mlbench.report.document import Block, Bullets, Document, Figure, Heading, Notice, Paragraph
from mlbench.report.figures import label_curves
from mlbench.report.figures.curves import in_figures
from mlbench.report.figures.style import Drawing
from mlbench.report.render import REPORT_FILES, write_document
from mlbench.report.tables.table import DASH, Cell, Row, Table
from mlbench.spec.notation import format_parameters
from mlbench.stats.estimate import FEWEST_TO_LEARN, HeldOut, Predicted
from mlbench.unknown import known_cells
from mlbench.words import listed
from mlbench.writing import Writer

Summary: TypeAlias = Mapping[str, Any]

_MOST_PRINTED = 50
_MOST_DRAWN = 48
_FEWEST_TESTED = 50
_ROLES = {
    "labels": "Labels",
    "numbers": "Numbers",
    "categories": "Categories",
    "text": "Text",
    "groups": "Groups, which no split parts",
    "left_out": "Left out",
}


def document(summary: Summary, figures: Sequence[Block] | None = None) -> Document:
    """Without `figures` it is for the screen, where a long table of labels is cut short."""
    chosen = format_parameters(summary["chosen"])
    opening = (
        f"The model is {summary['algorithm']}{f', tuned to {chosen}' if chosen else ''}, trained on "
        f"{summary['rows']:,} rows. The figures come from {summary['cv']}."
    )
    if summary["better_than_prior"]:
        measures = listed(map(in_words, summary["better_in"]))
        opening += f" It beats prior, which knows only how common each label is, in {measures}."
    columns = [f"{_ROLES[role]}: {_names(names)}" for role, names in summary["columns"].items() if names]
    if embedding := summary["embedding"]:
        columns.append(
            f"The text is also embedded, by {embedding['model']} at revision {embedding['revision']}"
        )
    blocks: list[Block] = [Paragraph(opening), *map(Notice, warnings(summary)), _estimate(summary)]
    if len(summary["candidates"]) > 1:
        blocks.append(_candidates(summary))
    blocks += [_labels(summary, is_whole=figures is not None), Heading("Columns"), Bullets(columns)]
    return Document(f"A model for {summary['data']}", [*blocks, *(figures or ())])


def warnings(summary: Summary) -> Iterator[str]:
    if not summary["better_than_prior"]:
        yield (
            "The model is no better than prior, which ignores the features: any lead may be chance. "
            "It may need more rows, or more telling columns."
        )
    if summary["held_out_groups"] < _FEWEST_TESTED:
        unit = "rows" if summary["held_out_groups"] == summary["held_out_rows"] else "groups of rows"
        yield f"Only {summary['held_out_groups']} {unit} were tested, so even the intervals are rough."
    if rare := summary["rare_labels"]:
        yield f"Too rare to learn, with fewer than {FEWEST_TO_LEARN} rows each: {_names(rare)}."
    missed = [each["name"] for each in summary["labels"] if each["precision"] is None]
    if summary["better_than_prior"] and (missed := [name for name in missed if name not in set(rare)]):
        yield f"Never predicted on held-out rows, though their scores may still rank them: {_names(missed)}."


def what_the_file_holds(summary: Summary) -> str:
    """What its owner should know before sharing it."""
    if summary["holds_training_rows"]:
        return "It holds training rows, which whoever gets the file can read."
    if summary["holds_training_rows"] is None:
        return "It holds whatever your class keeps, which may be training rows."
    return "It holds every word of the training texts." if summary["columns"]["text"] else ""


def check_folder(folder: Path, writer: Writer) -> None:
    writer.check_folder(folder, REPORT_FILES)


def write_report(
    summary: Summary, held_out: HeldOut, predicted: Predicted, folder: Path, writer: Writer
) -> None:
    write_document(document(summary, list(_curves(summary, held_out, predicted))), folder, writer=writer)


def _estimate(summary: Summary) -> Table:
    rows = []
    for name, value in summary["estimate"].items():
        low, high = summary["interval"][name]
        interval = DASH if low is None else f"{_figure(low)} to {_figure(high)}"
        rows.append([_title(name, summary), _figure(value), interval, _figure(summary["prior"][name])])
    caption = "What to expect on new rows like these. The arrow says which way is better."
    if len(summary["candidates"]) > 1:
        caption += " The luck of the choice among the algorithms has been taken off."
    note = (
        "Macro average precision, or mAP, ranks each label's rows. Average precision ranks each row's labels."
    )
    return Table(
        "estimate", "Estimate", caption, ["Measure", "Model", "95% interval", "prior"], rows, notes=[note]
    )


def _candidates(summary: Summary) -> Table:
    rows: list[Row] = [
        [Cell(label, bold=label == summary["algorithm"]), _figure(value)]
        for label, value in summary["candidates"].items()
    ]
    caption = "The best of these plain figures flatters its algorithm, so report the estimate."
    return Table("algorithms", "Algorithms", caption, ["Algorithm", _title(summary["select"], summary)], rows)


def _labels(summary: Summary, is_whole: bool) -> Table:
    labels, notes = summary["labels"], []
    if not is_whole and len(labels) > _MOST_PRINTED:
        notes = [f"These are the commonest of {len(labels):,} labels. --json and --report give them all."]
        labels = [labels[j] for j in _commonest(summary, _MOST_PRINTED)]
    figures = {
        "precision": "Precision",
        "recall": "Recall",
        "f1": "F1",
        "auc": "AUC",
        "threshold": "Threshold",
    }
    counts = {"support": "Support"}
    if any(each["known"] < summary["rows"] for each in labels):
        counts["known"] = "Known"
    rows = [
        [each["name"], *(f"{each[name]:,}" for name in counts), *(_figure(each[name]) for name in figures)]
        for each in labels
    ]
    caption = (
        "Support is the number of rows with the label. A label is predicted where its score passes the "
        "threshold. A dash marks an undefined figure."
    )
    return Table(
        "labels", "Each label", caption, ["Label", *counts.values(), *figures.values()], rows, notes=notes
    )


def _curves(summary: Summary, held_out: HeldOut, predicted: Predicted) -> Iterator[Block]:
    yield Heading("Curves")
    if (scores := predicted.scores) is None:
        yield Paragraph("The algorithm gives no scores, so there are no curves.")
        return
    truth, known, curves = held_out.truth == 1, known_cells(held_out.truth), {}
    for j in _commonest(summary, _MOST_DRAWN):
        if truth[:, j].any():
            name, rows = summary["labels"][j]["name"], known[:, j]
            curves[name] = label_curves.Label(truth[rows, j], scores[rows, j], predicted.labels[rows, j] == 1)
    if len(summary["labels"]) > _MOST_DRAWN:
        yield Paragraph(f"These are the {len(curves)} commonest of {len(summary['labels']):,} labels.")
    are_probabilities = bool(scores.min() >= 0 and scores.max() <= 1)
    parts = [{name: curves[name] for name in names} for names in in_figures(list(curves))]
    kinds: dict[str, tuple[str, Callable[..., Drawing]]] = {
        "precision-recall": (
            "Precision against recall on the held-out rows. The dot marks the model's decisions, and the "
            "dashed line is the precision of guessing.",
            label_curves.precision_recall,
        ),
        "calibration": (
            "Calibration on the held-out rows: the share of rows that have the label, among those with "
            "similar scores, and its 95% interval. "
            + (
                "On the dashed line, scores are probabilities."
                if are_probabilities
                else "These scores are no probabilities."
            ),
            partial(label_curves.calibration, are_probabilities=are_probabilities),
        ),
    }
    for kind, (caption, draw) in kinds.items():
        for number, part in enumerate(parts, 1):
            yield Figure(f"{kind}-{number}" if len(parts) > 1 else kind, caption, partial(draw, part))


def _commonest(summary: Summary, most: int) -> list[int]:
    labels = summary["labels"]
    return sorted(sorted(range(len(labels)), key=lambda j: -labels[j]["support"])[:most])


def _title(measure: str, summary: Summary) -> str:
    if ":" in measure:
        return f"{find_measure(measure).title} {'↑' if summary['higher_is_better'] else '↓'}"
    found = find_measure(measure)
    return f"{found.title} {'↑' if found.higher_is_better else '↓'}"


def _figure(value: float | None) -> str:
    return DASH if value is None else f"{value:.3f}"


def _names(names: Sequence[str]) -> str:
    shown = some((name or "(unnamed)" for name in names), 12)
    return shown if len(names) <= 12 else f"{shown} ({len(names):,} in all)"
