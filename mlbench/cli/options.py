"""Options that several commands share, and their way into an experiment."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from mlbench.resources import DEFAULT_ENCODER

if TYPE_CHECKING:
    from mlbench.experiment.settings import Options
    from mlbench.writing import Writer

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
                option = name if name in ("--algo", "--against", "--dataset", "--measure", "--only") else None
            elif option and spelled_out[-1] != option:
                spelled_out.append(option)
            spelled_out.append(argument)
        return super().parse_args(ctx, spelled_out)


FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

results = click.option(
    "--results", type=FOLDER, default="results", show_default=True, help="The store's folder."
)
convention = click.option(
    "--convention",
    type=one_of("strict", "zhang", "mulan"),
    help="How measures treat ties, and rows or labels that are empty.  [default: strict]",
)
measure = click.option(
    "--measure", multiple=True, metavar="NAME...", help="Measures to show: names, all, or file.py:function."
)
control = click.option("--control", metavar="ALGO", help="The algorithm that the others are tested against.")
rope = click.option(
    "--rope",
    type=float,
    metavar="R",
    help="Add Bayesian tests, in which differences of up to R, such as 0.01, count as none.",
)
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
force = click.option(
    "--force",
    is_flag=True,
    help="Write even where a file of yours is in the way; it is kept as NAME.replaced.",
)
test_labels = click.option(
    "--with-test-labels", is_flag=True, help="Also write Y_test, for a program that cannot run without it."
)
condition = click.option(
    "--condition",
    multiple=True,
    metavar="KIND=V,V,...",
    help="Change the training rows: hide=0.2,0.4, unknown=0.5, add=1,2, train=0.5 or candidates.",
)
predictions = click.option(
    "--predictions/--no-predictions",
    default=True,
    help="Keep each task's scores, for measures asked for later.",
)
columns = _all_of(
    click.option(
        "--labels",
        metavar="SPEC",
        help="A file's labels: 6 (the first six columns), -6, names, a pattern, a column of tags, or a file.",
    ),
    click.option(
        "--features", metavar="NAMES", help="The columns or variables to learn from.  [default: all]"
    ),
    click.option("--text", metavar="COLUMNS", help="Columns of text, whose words become tf-idf features."),
    click.option(
        "--embed",
        is_flag=False,
        flag_value=DEFAULT_ENCODER,
        metavar="[MODEL]",
        help=f"Add embeddings of that text, by a model's name or folder.  [default MODEL: {DEFAULT_ENCODER}]",
    ),
    click.option(
        "--unknown", metavar="VALUE", help="What marks an unknown label, beside an empty cell, NA and ?."
    ),
    click.option("--drop", metavar="COLUMNS", help="Columns to leave out."),
    click.option("--categorical", metavar="COLUMNS", help="Columns to read as categories, such as codes."),
    click.option("--numeric", metavar="COLUMNS", help="Columns to read as numbers; a word there is missing."),
)
unknown_as_zero = click.option(
    "--unknown-as-zero",
    is_flag=True,
    default=None,
    help="Give 0 for unknown training labels to an algorithm that cannot do without.",
)
together = _all_of(
    click.option(
        "--groups",
        metavar="COLUMN",
        help="Rows that share a value here stay on one side of a split; none for no groups.  "
        "[default: a subject's column]",
    ),
    click.option(
        "--copies",
        type=one_of("together", "apart"),
        help="Whether rows with equal features stay on one side of a split.  [default: the data set's own]",
    ),
)
keep_stale = click.option(
    "--keep-stale",
    is_flag=True,
    default=None,
    help="Show figures whose code or data has changed, marked as stale.",
)
data = _all_of(
    click.option(
        "--dataset", multiple=True, metavar="DATA...", help="Catalogue names, files, or TRAIN,TEST."
    ),
    columns,
    together,
    click.option(
        "--cv",
        metavar="CV",
        help="Folds (10, 10x5), a test share (0.3, 10x0.3), given or 20xgiven.  [default: 10]",
    ),
    condition,
    unknown_as_zero,
    click.option("--stratify", is_flag=True, default=None, help="Stratify the folds iteratively."),
    click.option("--seed", type=int, help="The base seed.  [default: 0]"),
    click.option("--scale", type=one_of("none", "minmax", "standard"), help="[default: the data set's own]"),
)


def _use_device(context: click.Context, _: click.Parameter, name: str | None) -> None:
    from mlbench import devices

    context.with_resource(devices.using(name))


device = click.option(
    "--device",
    type=one_of("auto", "cpu", "cuda", "mps"),
    callback=_use_device,
    expose_value=False,
    help="Where PyTorch networks run; auto takes a GPU if there is one.  [default: auto]",
)
jobs = click.option("--jobs", type=click.IntRange(1, 1024), help="Worker processes.  [default: all cores]")
computing = _all_of(
    jobs,
    device,
    click.option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed cluster."),
    click.option("--shard", metavar="I/N", help="Run only share I of N, for job arrays."),
    click.option(
        "--timeout",
        type=click.FloatRange(0, 1e6, min_open=True),
        metavar="S",
        help="Seconds for a fit or a search.",
    ),
    click.option("--fresh", is_flag=True, help="Compute again, whatever is stored."),
    predictions,
    click.option("--dry-run", is_flag=True, help="Count the work, estimate its time, and do none of it."),
    results,
)
trials = click.option("--trials", type=int, metavar="N", help="Points in a light search.  [default: 20]")
_light_search = _all_of(
    trials,
    click.option(
        "--no-rescale",
        "rescale",
        flag_value=False,
        default=None,
        help="A light search keeps the data's own scaling.",
    ),
)
running = _all_of(
    click.option(
        "--algo",
        multiple=True,
        metavar="ALGO...",
        help="[LABEL=]NAME[PARAMETERS] or file.py:Class, with any steps: mdfs+ml-knn+scut.",
    ),
    data,
    click.option(
        "--search", type=one_of("none", "light", "fast", "grid"), help="Nested tuning.  [default: none]"
    ),
    _light_search,
    click.option(
        "--select", metavar="MEASURE", help="What a search optimises.  [default: average_precision]"
    ),
    click.option(
        "--grid", multiple=True, metavar="P=V,V,...", help="An axis of your own grid; repeat for more."
    ),
    click.option(
        "--tuned-as", multiple=True, metavar="LABEL=LABEL", help="An ablation, and whose search it borrows."
    ),
    click.option(
        "--unseen",
        type=one_of("last", "scored"),
        help="A label that no training row has ranks last, or as a built-in algorithm scored it.  "
        "[default: last]",
    ),
    computing,
    click.option(
        "--reuse",
        is_flag=True,
        default=None,
        help="Take matching rows from the results that ship with mlbench.",
    ),
)

training = _all_of(
    columns,
    together,
    unknown_as_zero,
    click.option("--search", type=one_of("none", "light", "fast", "grid"), help="Tuning.  [default: fast]"),
    _light_search,
    click.option(
        "--select",
        metavar="MEASURE",
        help="What the choice and the search, or else the threshold, optimise.  [default: average_precision]",
    ),
    click.option(
        "--grid", multiple=True, metavar="P=V,V,...", help="An axis of your own grid; repeat for more."
    ),
    click.option("--seed", type=int, help="The base seed.  [default: 0]"),
    click.option("--scale", type=one_of("none", "minmax", "standard"), help="[default: the data set's own]"),
)


def writer(force: bool) -> "Writer":
    """The running command's writer. Any file that another of its options names is an input."""
    from mlbench.writing import Writer

    given = [value for name, value in click.get_current_context().params.items() if name != "out"]
    values = [each for value in given for each in (value if isinstance(value, tuple) else [value])]
    texts = [str(value) for value in values if isinstance(value, str | Path)]
    names = [name.strip() for text in texts for name in (text, *text.split(","))]  # as in TRAIN,TEST
    return Writer(force, list(map(Path, map(os.path.expanduser, names))))


def measures_named(names: tuple[str, ...]) -> list[str] | None:
    from mlbench.measures import MEASURES

    listed = [name for text in names for name in text.split(",") if name]
    return [each for name in listed for each in (MEASURES if name.lower() == "all" else [name])] or None


def experiment_options(given: dict[str, Any]) -> "Options":
    """Whichever of a command's options describe an experiment."""
    from mlbench.errors import InputError
    from mlbench.experiment.settings import EXPERIMENT_KEYS, Options
    from mlbench.spec.notation import outside_brackets, parse_axes

    settings = {name: value for name, value in given.items() if name in EXPERIMENT_KEYS and value != ()}
    settings["measures"] = measures_named(given.get("measure", ()))
    pairs = [[label.strip() for label in outside_brackets(text, "=")] for text in given.get("tuned_as", ())]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError("Write --tuned-as ABLATION=METHOD, with the labels of both.")
    grid = parse_axes(given.get("grid", ()))
    return Options(
        given.get("algo", ()), given.get("dataset", ()), settings, grid, {pair[0]: pair[1] for pair in pairs}
    )
