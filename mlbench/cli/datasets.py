"""`mlbench datasets`: list the named sets, describe a set, and download sets."""

import json
import logging
from pathlib import Path
from typing import Any

import click

from mlbench.cli import options
from mlbench.errors import InputError

logger = logging.getLogger(__name__)


@click.group("datasets")
def command() -> None:
    """List, describe and download data sets."""


@command.command("list")
def list_() -> None:
    """List the named data sets."""
    from tabulate import tabulate

    from mlbench.data import catalogue, download

    rows = [
        (
            entry.name,
            entry.rows,
            entry.features,
            entry.labels,
            "/".join(map(str, entry.split)) if entry.split else "none",
            entry.scaling,
            "yes" if download.is_local(entry) else "no",
        )
        for entry in catalogue.entries().values()
    ]
    click.echo(
        tabulate(rows, ["name", "rows", "features", "labels", "train/test", "scaling", "on this machine"])
    )


@command.command()
@click.argument("source", metavar="NAME_OR_FILE")
@options.columns
@click.option("--groups", metavar="COLUMN", help="The column of subjects, or none.")
@click.option("--copies", type=click.Choice(["together", "apart"]), help="What a split does with equal rows.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def info(source: str, as_json: bool, **reading: Any) -> None:
    """Describe a named set, a file, or a pair of files TRAIN,TEST."""
    from tabulate import tabulate

    from mlbench.data import catalogue, describe, is_named, load
    from mlbench.data.sheet import some
    from mlbench.references import in_sentences

    dataset = load(source, **reading)
    figures = describe(dataset)
    if as_json:
        click.echo(json.dumps(figures, indent=2, ensure_ascii=False))
        return
    rows = [
        *_figure_rows(figures),
        ("scaling", dataset.scaling),
        ("label names", some(dataset.label_names, 6)),
    ]
    if dataset.unknown is not None:
        rows.append(("unknown labels", f"{figures['unknown_labels']} cells ({dataset.unknown.mean():.1%})"))
    if dataset.coding and (model := dataset.coding.embedding):
        rows.append(("embedding", f"{model.model} (revision {model.revision}), {model.width} numbers a text"))
    if dataset.groups is not None:
        rows.append(("groups", f"{dataset.groups.max() + 1} ({dataset.group_column})"))
    rows.append(("copies", dataset.copies))
    if dataset.candidates is not None:
        rows.append(("candidate labels", f"{dataset.candidates.sum(axis=1).mean():.3f} a row"))
    if is_named(source):
        entry = catalogue.find(source)
        rows += [
            (heading, fact)
            for heading, fact in (("cite", in_sentences(entry.citation)), ("note", entry.note))
            if fact
        ]
    click.echo(tabulate(rows, tablefmt="plain", disable_numparse=True, maxcolwidths=[None, 90]))

    empty = [name for name, n in zip(dataset.label_names, dataset.Y.sum(axis=0), strict=True) if not n]
    if empty:
        logger.warning("Warning: labels that never occur: %d (%s).", len(empty), some(empty, 6))
    if figures["rows_without_label"]:
        logger.warning("Warning: rows without a label: %d.", figures["rows_without_label"])
    if figures["missing_values"]:
        logger.warning(
            "Warning: missing values: %d. Each becomes the training rows' mean.", figures["missing_values"]
        )


@command.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--all", "everything", is_flag=True, help="Every set in the catalogue.")
@click.option(
    "--to",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also copy the files to this folder, for use as MLBENCH_DATA on a machine without a network.",
)
@options.force
def fetch(names: tuple[str, ...], everything: bool, folder: Path | None, force: bool) -> None:
    """Download named sets (or kdis:NAME) and check them."""
    from mlbench.data import catalogue, download, load

    if not names and not everything:
        raise InputError("Name the data sets to fetch, or give --all.")
    wanted = [catalogue.find(name) for name in (*names, *(catalogue.entries() if everything else ()))]
    failures = []
    for entry in {entry.name: entry for entry in wanted}.values():
        try:
            load(entry.name)
        except InputError as error:
            failures.append(error)
            continue
        if folder:
            download.copy_to(folder, entry, options.writer(force))
        click.echo(f"{entry.name}: ready" + (f" in {folder / entry.folder}" if folder else ""))
    if failures:
        raise InputError("\n".join(map(str, failures)))


def _figure_rows(figures: dict[str, Any]) -> list[tuple[str, str]]:
    coded = (
        f" ({figures['coded_features']} once coded)"
        if figures["coded_features"] != figures["features"]
        else ""
    )
    split = f"{figures['train_rows']} train, {figures['test_rows']} test" if figures["train_rows"] else "none"
    return [
        ("name", figures["name"]),
        ("rows", str(figures["rows"])),
        ("features", f"{figures['features']}{coded}"),
        ("labels", str(figures["labels"])),
        ("cardinality", f"{figures['cardinality']:.3f}"),
        ("density", f"{figures['density']:.3f}"),
        ("distinct label sets", str(figures["distinct_label_sets"])),
        ("imbalance", f"{figures['imbalance']:.3f}" if figures["imbalance"] else "undefined"),
        ("given split", split),
    ]
