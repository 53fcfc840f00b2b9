"""The objective of each iterative algorithm after each iteration."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from mlbench.arrays import Array
from mlbench.report.analysis.results import Results
from mlbench.report.document import Block, Figure, Notice, lowered
from mlbench.report.figures.curves import panels
from mlbench.report.per_label import no_predictions
from mlbench.store.predictions import Predictions
from mlbench.words import listed

if TYPE_CHECKING:
    import matplotlib.figure

_MOST_SPLITS = 10
_MOST_PANELS = 12
_LOGARITHMIC_ABOVE = 1000  # the ratio of the highest value to the lowest


def convergence_blocks(results: Results, predictions: Predictions, prefix: str) -> Iterator[Block]:
    """A figure for each algorithm, since their objectives do not compare."""
    without = []
    for algorithm in results.algorithms:
        curves = {}
        for dataset in results.datasets:
            rows = results.rows(dataset, algorithm)[:_MOST_SPLITS]
            tasks = [task for row in rows if (task := predictions.get(row))]
            if rows and not tasks:
                yield Notice(no_predictions(algorithm, dataset, "its objective"))
            elif found := [task.objective for task in tasks if len(task.objective)]:
                curves[dataset] = found
            elif tasks:
                without.append(algorithm)
        names = list(curves)
        for start in range(0, len(names), _MOST_PANELS):
            some = {name: curves[name] for name in names[start:][:_MOST_PANELS]}
            others = " The first split is black, and others are grey." * any(
                each[1:] for each in some.values()
            )
            yield Figure(
                prefix
                + lowered(algorithm, results.algorithms)
                + f"_{start // _MOST_PANELS + 1}" * bool(start),
                f"The objective of {algorithm} after each iteration.{others}",
                partial(_curves, some),
            )
    if without:
        yield Notice(
            f"No convergence is drawn for {listed(without)}: there is no attribute objective_ after a fit."
        )


def _curves(curves: Mapping[str, Sequence[Array]]) -> "matplotlib.figure.Figure":
    figure, plots = panels(list(curves), "Iteration", "Objective")
    for plot, (first, *others) in zip(plots, curves.values(), strict=True):
        for values in others:
            plot.plot(
                range(1, len(values) + 1),
                values,
                color="0.75",
                linewidth=0.6,
                marker="." * (len(values) == 1),
            )
        plot.plot(range(1, len(first) + 1), first, color="black", marker="o" if len(first) <= 25 else "")
        plot.locator_params(axis="x", integer=True, min_n_ticks=1)
        if 0 < _LOGARITHMIC_ABOVE * first.min() < first.max():
            plot.set_yscale("log")
    return figure
