"""`mlbench benchmark`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlbench.cli import options
from mlbench.errors import InputError

if TYPE_CHECKING:
    from mlbench.report.analysis.leaderboard import Leaderboard
    from mlbench.store.row import Row
    from mlbench.studies.benchmark import Benchmark
    from mlbench.writing import Writer


@click.command("benchmark", cls=options.ListsCommand)
@click.option(
    "--algo", multiple=True, metavar="ALGO...", help="Your algorithms, or names given to `mlbench score`."
)
@click.option("--against", multiple=True, metavar="ALGO...", help="Only these rivals.  [default: all]")
@click.option("--grid", multiple=True, metavar="P=V,V,...", help="An axis of their grid; repeat for more.")
@click.option(
    "--suite",
    type=options.one_of("small", "full", "large"),
    default="full",
    help="small: the sets of at most 1,100 rows. large: sets of 5,000 to 28,596 rows.",
)
@options.trials
@click.option(
    "--decisions",
    type=options.one_of("common", "own"),
    default="common",
    help="common: one rule for every method's threshold.  [default]",
)
@click.option(
    "--measure", multiple=True, metavar="NAME...", help="Measures to rank on; the first gives the order."
)
@click.option(
    "--top", type=click.IntRange(1), default=15, show_default=True, help="Methods in the report's tables."
)
@options.rope
@click.option("--json", "as_json", is_flag=True, help="Print the data sets, ranks and Elo as JSON.")
@click.option(
    "--splits", type=options.FOLDER, help="Only write the splits here, for a program in another language."
)
@options.test_labels
@options.computing
@options.typesetting
@click.option("--out", type=options.FOLDER, help="Write the report, with its tables and figures, here.")
@options.force
def command(
    against: tuple[str, ...],
    suite: str,
    trials: int | None,
    decisions: str,
    top: int,
    rope: float | None,
    as_json: bool,
    splits: Path | None,
    with_test_labels: bool,
    page: str | None,
    figures: tuple[str, ...],
    out: Path | None,
    force: bool,
    **given: Any,
) -> None:
    """Show how the built-in methods rank on the standard data sets, and where yours does.

    Their results ship with mlbench, so only the algorithms that you name are run.

    \b
    mlbench benchmark
    mlbench benchmark --algo my_method.py:MyMethod --suite small
    """
    from mlbench.report.benchmark import benchmark_report, leaderboard_document
    from mlbench.report.render import PAPER_FILES, REPORT_FILES, for_stdout, write_document
    from mlbench.studies.benchmark import Benchmark

    benchmark, measures = Benchmark.of(suite), options.measures_named(given["measure"])
    writer = options.writer(force)
    if splits:
        _write_splits(benchmark, splits, with_test_labels, writer)
        return
    board = benchmark.leaderboard((), measures, rope, against, decisions == "own")
    if out:
        writer.check_folder(out, REPORT_FILES + PAPER_FILES)
    joined = benchmark if trials is None else benchmark.with_trials(trials)
    if own := _own_rows(joined, board.measures, given):
        board = benchmark.leaderboard(own, measures, rope, against, decisions == "own")
    if out:
        write_document(benchmark_report(board, top), out, page, figures, writer)
        click.echo(f"Wrote the report to {out}: open report.html.", err=True)
    if as_json:
        click.echo(json.dumps(_as_json(board), indent=1))
    else:
        click.echo(for_stdout(leaderboard_document(board)), nl=False)
    if any(row.result.error and not row.origin.reused for row in own):
        from mlbench.cli.running import finish

        finish(own)


def _as_json(board: "Leaderboard") -> dict[str, Any]:
    ranked = {measure: tests for measure, tests in board.ranks.items() if tests.datasets}
    datasets = board.ranks[board.measures[0]].datasets
    found: dict[str, Any] = {
        "datasets": datasets,
        "average_ranks": {
            measure: {name: tests.average_ranks[name] for name in tests.order}
            for measure, tests in ranked.items()
        },
        "not_run": [name for name in board.results.datasets if name not in datasets],
        "elo": {
            measure: {name: [elo.low, elo.rating, elo.high] for name, elo in board.elo(measure).items()}
            for measure in ranked
        },
    }
    if board.results.style.rope is not None:
        found["bayesian_pairs"] = [pair for tests in board.bayesian for pair in tests.as_list()]
    return found


def _own_rows(benchmark: "Benchmark", measures: Sequence[str], given: dict[str, Any]) -> list["Row"]:
    if not given["algo"]:
        return []
    from mlbench.cli.running import run_missing
    from mlbench.spec.notation import parse_axes
    from mlbench.store.database import Store
    from mlbench.studies.benchmark import TIME_LIMIT

    outside = benchmark.scored_outside(Store(given["results"]), given["algo"], measures)
    rows = [row for rows in outside.values() for row in rows]
    if algorithms := [name for name in given["algo"] if name not in outside]:
        experiment = benchmark.experiment(algorithms, benchmark.datasets, parse_axes(given["grid"]))
        given = given | {"timeout": given["timeout"] or TIME_LIMIT}
        rows += run_missing(experiment, given, skip_unavailable=True, shipped=benchmark.shipped)
    if not rows:
        raise InputError("None of the benchmark's data sets can be had, so nothing has run.")
    return rows


def _write_splits(benchmark: "Benchmark", folder: Path, with_test_labels: bool, writer: "Writer") -> None:
    from mlbench.experiment.source import DataSource
    from mlbench.runner.external import SplitFiles, write_splits

    sources = [DataSource(name, copies=benchmark.settings["copies"]) for name in benchmark.datasets]
    files = SplitFiles("mat", with_test_labels)
    n_splits = write_splits(sources, [benchmark.protocol], None, folder, files, writer)
    click.echo(
        f"Wrote {n_splits} splits to {folder}. Once each has its answers: "
        f"mlbench score {folder} --name NAME, then mlbench benchmark --algo NAME"
    )
