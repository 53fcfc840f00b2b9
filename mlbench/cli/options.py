"""Options that several commands share, and their way into an experiment."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from mlbench.experiment.assembly import Options

Command = TypeVar("Command", bound=Callable[..., Any])


def _all_of(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def one_of(*values: str) -> click.Choice:
    return click.Choice(values, case_sensitive=False)


class ListsCommand(click.Command):
    """Lets `--algo a b` stand for `--algo a --algo b`; likewise `--dataset` and `--measure`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        option = None
        for argument in args:
            if argument.startswith("-") or argument.endswith(".toml"):
                name = argument.partition("=")[0]
                option = name if name in ("--algo", "--dataset", "--measure") else None
            elif option and spelled_out[-1] != option:
                spelled_out.append(option)
            spelled_out.append(argument)
        return super().parse_args(ctx, spelled_out)


FOLDER = click.Path(file_okay=False, path_type=Path)

results = click.option(
    "--results", type=FOLDER, default="results", show_default=True, help="The store's folder."
)
convention = click.option(
    "--convention",
    type=one_of("strict", "zhang", "mulan"),
    help="How the ranking measures treat ties and rows without a label.  [default: strict]",
)
measure = click.option("--measure", multiple=True, metavar="NAME...", help="Measures to show, or all.")
control = click.option("--control", metavar="ALGO", help="The algorithm that the others are tested against.")
form = click.option(
    "--format",
    "form",
    type=one_of("markdown", "latex", "html"),
    help="What is printed.  [default: aligned text in a terminal, else markdown]",
)
typesetting = _all_of(
    click.option(
        "--paper",
        "page",
        type=one_of("article", "ieee", "acm", "lncs", "a4"),
        help="The template whose columns tables and figures must fit.  [default: article]",
    ),
    click.option(
        "--figures",
        type=one_of("pdf", "svg", "png"),
        multiple=True,
        help="Write figures in this format; repeat for more.  [default: all three]",
    ),
)
data = _all_of(
    click.option(
        "--dataset", multiple=True, metavar="DATA...", help="Catalogue names, files, or TRAIN,TEST."
    ),
    click.option("--labels", metavar="SPEC", help="A file's labels: 6, -6, names, a pattern or an XML file."),
    click.option("--cv", metavar="CV", help="10, 10x5, given or 20xgiven.  [default: 10]"),
    click.option("--stratify", is_flag=True, default=None, help="Stratify the folds iteratively."),
    click.option("--seed", type=int, help="The base seed.  [default: 0]"),
    click.option("--scale", type=one_of("none", "minmax", "standard"), help="[default: the data set's own]"),
)
running = _all_of(
    click.option(
        "--algo", multiple=True, metavar="ALGO...", help="[LABEL=]NAME[PARAMETERS], or file.py:Class."
    ),
    data,
    click.option("--search", type=one_of("none", "fast", "grid"), help="Nested tuning.  [default: none]"),
    click.option(
        "--select", metavar="MEASURE", help="What a search optimises.  [default: average_precision]"
    ),
    click.option(
        "--grid", multiple=True, metavar="P=V,V,...", help="An axis of your own grid; repeat for more."
    ),
    click.option("--jobs", type=click.IntRange(1, 1024), help="Worker processes.  [default: all cores]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed cluster."),
    click.option("--shard", metavar="I/N", help="Run only share I of N, for job arrays."),
    click.option(
        "--timeout",
        type=click.FloatRange(0, 1e6, min_open=True),
        metavar="S",
        help="Seconds for a fit or a search.",
    ),
    click.option("--reuse", is_flag=True, help="Take matching rows from the results that ship with mlbench."),
    click.option("--dry-run", is_flag=True, help="Count the work and do none of it."),
    results,
)


def measures_named(names: tuple[str, ...]) -> list[str] | None:
    from mlbench.measures import MEASURES

    listed = [name for text in names for name in text.split(",") if name]
    return list(MEASURES) if "all" in listed else listed or None


def experiment_options(given: dict[str, Any]) -> "Options":
    """Whichever of a command's options describe an experiment."""
    from mlbench.experiment.assembly import Options
    from mlbench.experiment.settings import EXPERIMENT_KEYS
    from mlbench.notation import parse_axes

    settings = {name: value for name, value in given.items() if name in EXPERIMENT_KEYS}
    settings["measures"] = measures_named(given.get("measure", ()))
    return Options(
        given.get("algo", ()), given.get("dataset", ()), settings, parse_axes(given.get("grid", ()))
    )
