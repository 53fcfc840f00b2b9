"""`mlbench algos`."""

import math
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from mlbench.algorithms.entry import Algorithm


@click.command("algos")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """List the algorithms, or show one's citation, basis, parameters and grid."""
    from tabulate import tabulate

    from mlbench.algorithms.registry import algorithms, find_algorithm

    if name:
        click.echo(_details(find_algorithm(name)))
    else:
        rows = [(each.name, each.summary, each.basis) for each in algorithms().values()]
        click.echo(tabulate(rows, ["name", "what it is", "basis"], maxcolwidths=[None, 60, None]))


def _details(algorithm: "Algorithm") -> str:
    from tabulate import tabulate

    from mlbench.notation import format_value, public_name

    estimator = algorithm.create()
    parameters = [
        (
            public_name(name),
            format_value(getattr(estimator, name)),
            f"{parameter.meaning} ({parameter.allowed})",
        )
        for name, parameter in estimator.parameter_table().items()
    ]
    n_points = math.prod(map(len, algorithm.grid.values()))
    grid = [
        f"  {public_name(name)}: {', '.join(map(format_value, axis))}"
        for name, axis in algorithm.grid.items()
    ]
    return "\n".join(
        [
            f"{algorithm.title} ({algorithm.name}): {algorithm.summary}",
            f"Citation: {algorithm.citation}",
            f"Basis: {algorithm.basis}",
            f"Class: mlbench.algorithms.{type(estimator).__name__}, revision {algorithm.revision}",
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
