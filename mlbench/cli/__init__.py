"""The command line. Each command's module imports the numerical libraries only when it runs."""

import importlib
import io
import logging
import sys
from typing import Any

import click

from mlbench import __version__
from mlbench.errors import Failure, InputError

_COMMANDS = (
    "datasets",
    "algos",
    "init",
    "run",
    "report",
    "benchmark",
    "reproduce",
    "sweep",
    "compare",
    "train",
    "predict",
    "splits",
    "score",
    "results",
    "export",
    "import",
)
DEBUGGING = "mlbench.debugging"  # set in a context's `meta`, it lets every error through to the debugger


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        # On Windows click would replace a pattern such as "tag_*" by the names of the files that it matches.
        return super().main(*arguments, **{"windows_expand_args": False, **options})

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        return importlib.import_module(f"{__name__}.{module}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            exec("")  # CPython would end by the signal if it came within an exec, as in making a dataclass
            raise click.exceptions.Exit(130) from None
        except Failure as error:
            raise click.ClickException(str(error)) from error
        except (InputError, MemoryError, OSError) as error:
            if isinstance(error, BrokenPipeError) or ctx.meta.get(DEBUGGING):
                raise
            raise _Refusal(_cause(error)) from error


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or "Out of memory."


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(record.getMessage(), file=sys.stderr)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mlbench")
def main() -> None:
    """Compare multi-label classifiers: data, cross-validation, tests, tables and diagrams."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    logger = logging.getLogger("mlbench")
    logger.handlers = [_Notices()]
    logger.setLevel(logging.INFO)
