"""Computes the benchmark's missing rows, a data set at a time, and writes them to results/benchmark/.

Each method runs with its defaults and tuned. Methods whose optional extra is absent are passed over: run this
again where they are installed.
"""

import logging
from dataclasses import replace
from typing import Any

import click

from mlbench.algorithms.entry import is_installed
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.cli import options
from mlbench.cli.running import run_missing
from mlbench.errors import match_name
from mlbench.store.row import Row
from mlbench.store.shipped import read_shipped
from mlbench.studies.benchmark import TIME_LIMIT, Benchmark
from mlbench.studies.reproduction import RowsFile


@click.command(cls=options.ListsCommand)
@click.option("--suite", type=options.one_of("small", "full", "large"), default="full")
@click.option("--algo", multiple=True, help="Only these of the benchmark's algorithms.")
@click.option("--dataset", multiple=True, help="Only these of its data sets.")
@click.option("--only", type=options.one_of("defaults", "tuned"), help="Only these rows.")
@click.option("--fold", type=int, help="Only this fold, for a pilot.")
@options.computing
def main(suite: str, algo: tuple[str, ...], dataset: tuple[str, ...], only: str | None, **given: Any) -> None:
    """With --shard the rows stay in its store: import the shards' stores, then run this without it."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("mlbench").setLevel(logging.INFO)
    benchmark = Benchmark.of(suite)
    wanted = [match_name(name, benchmark.algorithms, "algorithm") for name in algo] or benchmark.algorithms
    algorithms = [name for name in wanted if is_installed(ALGORITHMS.index[name.partition("[")[0]].extra)]
    for name in (name for name in wanted if name not in algorithms):
        click.echo(f"{name} is not installed, and is passed over.", err=True)
    given["timeout"] = given["timeout"] or TIME_LIMIT
    parts = {"defaults": benchmark.untuned, "tuned": benchmark}
    for name in [match_name(name, benchmark.datasets, "data set") for name in dataset] or benchmark.datasets:
        for kind in [only] if only else parts:
            click.echo(f"{name}, {kind}", err=True)
            # A method with one trial has the same task in both files.
            known = [row for part in parts.values() for row in read_shipped(part.path(name))]
            try:
                _compute(parts[kind], algorithms, name, given, [] if given["fresh"] else known)
            except click.exceptions.Exit as stop:  # a dry run or a shard has done its part of this data set
                if stop.exit_code == 130:
                    raise


def _compute(
    benchmark: Benchmark, algorithms: list[str], dataset: str, given: dict[str, Any], known: list[Row]
) -> None:
    file = RowsFile(benchmark.path(dataset), benchmark.settings["convention"])

    def note(rows: list[Row]) -> None:
        file.note([replace(row, origin=replace(row.origin, reused=False)) for row in rows])

    experiment = benchmark.experiment(algorithms, [dataset])
    writes = not (given["shard"] or given["dry_run"])
    on_progress = note if writes else None
    try:
        note(run_missing(experiment, given, skip_unavailable=True, on_progress=on_progress, shipped=known))
    finally:  # a data set can take hours, so an interrupted run keeps its rows
        if writes:
            file.write()


if __name__ == "__main__":
    main()
