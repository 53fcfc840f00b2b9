"""Computes the benchmark's missing rows, a data set at a time, and writes them to results/benchmark/rows/.

A data set's file is first written when its methods have all run.
Methods whose optional extra is absent are passed over: run this again where they are installed.
"""

import logging
from typing import Any

import click

from mlbench.algorithms.entry import is_installed
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.cli import options
from mlbench.cli.running import run_missing
from mlbench.errors import match_name
from mlbench.store.shipped import read_shipped
from mlbench.studies.benchmark import TIME_LIMIT, Benchmark
from mlbench.studies.reproduction import RowsFile


@click.command(cls=options.ListsCommand)
@click.option("--suite", type=options.one_of("small", "full"), default="full")
@click.option("--algo", multiple=True, help="Only these of the benchmark's algorithms.")
@click.option("--dataset", multiple=True, help="Only these of its data sets.")
@options.computing
def main(suite: str, algo: tuple[str, ...], dataset: tuple[str, ...], **given: Any) -> None:
    """With --shard the rows stay in its store: import the shards' stores, then run this without it."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("mlbench").setLevel(logging.INFO)
    benchmark = Benchmark.of(suite)
    wanted = [match_name(name, benchmark.algorithms, "algorithm") for name in algo] or benchmark.algorithms
    algorithms = [name for name in wanted if is_installed(ALGORITHMS.index[name.partition("[")[0]].extra)]
    for name in (name for name in wanted if name not in algorithms):
        click.echo(f"{name} is not installed, and is passed over.", err=True)
    given["timeout"] = given["timeout"] or TIME_LIMIT
    for name in [match_name(name, benchmark.datasets, "data set") for name in dataset] or benchmark.datasets:
        click.echo(name, err=True)
        path = benchmark.path(name)
        try:
            rows = run_missing(
                benchmark.experiment(algorithms, [name]),
                given,
                skip_unavailable=True,
                shipped=read_shipped(path),
            )
        except click.exceptions.Exit as stop:  # a dry run or a shard has done its part of this data set
            if stop.exit_code == 130:
                raise
            continue
        RowsFile(path, benchmark.settings["convention"]).write([row for row in rows if not row.origin.reused])


if __name__ == "__main__":
    main()
