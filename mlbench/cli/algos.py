"""`mlbench algos`."""

import math
import shutil
import textwrap
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from mlbench.algorithms.entry import Algorithm

_BASIS_WORDS = {
    "CHECKED": "checked",
    "MULAN": "Mulan",
    "PAPER": "paper",
    "RECONSTRUCTED": "reconstructed",
    "LIBRARY": "library",
    "OWN": "own",
}
_BASIS_WIDTH = max(map(len, _BASIS_WORDS.values()))


@click.command("algos")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """List the algorithms and steps, or show one's citation, basis, parameters and grid."""
    from mlbench.algorithms.registry import ALGORITHMS
    from mlbench.steps.registry import STEPS, find_step

    if name and (step := find_step(name)):
        click.echo(_details(STEPS.entry(step.name), f"{STEPS.package}.{step.module}"))
    else:
        click.echo(_details(ALGORITHMS.entry(name), ALGORITHMS.package) if name else _overview())


def _overview() -> str:
    """Read from the index, so that no algorithm is imported."""
    from mlbench.algorithms.entry import Basis, Family, is_installed
    from mlbench.algorithms.registry import ALGORITHMS
    from mlbench.steps.registry import STEPS, Kind

    groups: dict[str, dict[str, Any]] = {
        family: {name: each for name, each in ALGORITHMS.index.items() if each.family == family}
        for family in Family
    }
    for kind, example in zip(Kind, ("mdfs[keep=20]+ml-knn", "mlsmote+br", "br+scut"), strict=True):
        groups[f"Steps: {kind}, as in {example}"] = {
            name: step for name, step in STEPS.index.items() if step.family == kind
        }
    width, lines = max(map(len, (*ALGORITHMS.index, *STEPS.index))), []
    for heading, members in groups.items():
        lines += [click.style(heading, bold=True)] if members else []
        for name, each in members.items():
            missing = "" if is_installed(each.extra) else f" (needs mlbench[{each.extra}])"
            start = f"  {name:{width}}  {_BASIS_WORDS[Basis(each.basis).name]:{_BASIS_WIDTH}}  "
            lines.append(_hanging(start, each.summary + missing))
        lines += [""] if members else []
    key = "; ".join(f"{word} = {Basis[name]}" for name, word in _BASIS_WORDS.items() if word != Basis[name])
    return "\n".join(
        [*lines, _hanging("Basis: ", f"{key}."), "For a citation, parameters and grid: mlbench algos NAME"]
    )


def _hanging(start: str, text: str) -> str:
    columns = max(shutil.get_terminal_size((120, 24)).columns, len(start) + 30)
    return textwrap.fill(text, columns, initial_indent=start, subsequent_indent=" " * len(start))


def _details(algorithm: "Algorithm", module: str) -> str:
    from tabulate import tabulate

    from mlbench.references import in_sentences
    from mlbench.spec.notation import format_value, public_name

    estimator = algorithm.create()
    extra = [f'Needs: pip install "mlbench[{algorithm.extra}]"'] if algorithm.extra else []
    parameters = [
        (
            public_name(name),
            format_value(getattr(estimator, name)),
            f"{parameter.meaning} ({parameter.allowed})",
        )
        for name, parameter in estimator.parameter_table().items()
    ]
    axes = algorithm.grid
    n_points = math.prod(map(len, axes.values()))
    grid = [f"  {public_name(name)}: {', '.join(map(format_value, axis))}" for name, axis in axes.items()]
    return "\n".join(
        [
            f"{algorithm.title} ({algorithm.name}): {algorithm.summary}",
            f"Citation: {in_sentences(algorithm.citation) or 'none'}",
            f"Basis: {algorithm.basis}",
            f"Class: {module}.{type(estimator).__name__}, revision {algorithm.revision}",
            *extra,
            "",
            tabulate(
                parameters,
                ["parameter", "default", "meaning"],
                disable_numparse=True,
                maxcolwidths=[None, None, 80],
            ),
            "",
            f"Grid ({n_points:,} points):" if grid else "Grid: none; give your own with --grid.",
            *grid,
        ]
    )
