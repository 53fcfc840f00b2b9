"""`mlbench init`."""

from pathlib import Path

import click

from mlbench.cli import options
from mlbench.errors import match_name
from mlbench.resources import BUNDLED, PAPERS

TEMPLATES = ("partial-labels", "missing-labels", "selection")


@click.command("init")
@click.argument("paper", metavar="[NAME]", required=False)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="[default: experiment.toml or NAME.toml]"
)
@options.force
def command(paper: str | None, out: Path | None, force: bool) -> None:
    """Write an experiment file to edit.

    Without NAME it is a small one. NAME is a kind of study (partial-labels, missing-labels, selection), a
    paper (lsffsl, ml-gal, omkmc), or benchmark for a study whose rivals are the benchmark's.
    """
    name = match_name(paper, (*TEMPLATES, *PAPERS, "benchmark"), "experiment") if paper else "experiment"
    out = out or Path(f"{name}.toml")
    if name == "benchmark":
        from mlbench.studies.benchmark import Benchmark

        text = Benchmark.of().study_file()
    else:
        text = (BUNDLED / "experiments" / f"{name}.toml").read_text(encoding="utf-8")
    # The paper's claims are about its own experiment, not about whatever the copy becomes.
    options.writer(force).text(out, [text.partition("\n[paper]")[0]], is_own=lambda _: False)
    reuse = " --reuse" if name in PAPERS else ""
    click.echo(f"Wrote {out}. Edit it, then: mlbench run {out}{reuse} && mlbench report {out}")
