"""`mlbench init`."""

from pathlib import Path

import click

from mlbench.errors import InputError, match_name
from mlbench.resources import BUNDLED, PAPERS, write_text


@click.command("init")
@click.argument("paper", required=False)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="[default: experiment.toml or PAPER.toml]"
)
def command(paper: str | None, out: Path | None) -> None:
    """Write an experiment file to edit: a small one, or that of a PAPER (lsffsl, ml-gal, omkmc)."""
    name = match_name(paper, PAPERS, "paper") if paper else "experiment"
    out = out or Path(f"{name}.toml")
    if out.exists():
        raise InputError(f"{out} exists already. Name another file with --out.")
    text = (BUNDLED / "experiments" / f"{name}.toml").read_text(encoding="utf-8")
    # The paper's claims are about its own experiment, not about whatever the copy becomes.
    write_text(out, text.partition("\n[paper]")[0])
    click.echo(
        f"Wrote {out}. Edit it, then: mlbench run {out}{' --reuse' if paper else ''} && mlbench report {out}"
    )
