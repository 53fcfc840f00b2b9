"""The objective of each iterative algorithm after each iteration."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from mlbench.arrays import Array
from mlbench.report.analysis.results import Results
from mlbench.report.document import Block, Figure, Notice, lowered
from mlbench.report.figures.curves import in_figures, panels
from mlbench.report.figures.style import Drawing
from mlbench.report.per_label import no_predictions
from mlbench.store.predictions import Predictions
from mlbench.words import listed

_MOST_SPLITS = 10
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
        for number, datasets in enumerate(in_figures(list(curves)), 1):
            name = f"{prefix}convergence-{lowered(algorithm, results.algorithms)}" + (
                f"_{number}" if number > 1 else ""
            )
            caption = f"The objective of {algorithm} after each iteration."
            if any(len(curves[dataset]) > 1 for dataset in datasets):
                caption += " The first split is black, and others are grey."
            yield Figure(name, caption, partial(_curves, {dataset: curves[dataset] for dataset in datasets}))
    if without:
        yield Notice(
            f"No convergence is drawn for {listed(without)}: there is no attribute objective_ after a fit."
        )


def _curves(curves: Mapping[str, Sequence[Array]]) -> Drawing:
    figure, plots = panels(list(curves), "Iteration", "Objective")
    for plot, (first, *others) in zip(plots, curves.values(), strict=True):
        for values in others:
            marker = "." if len(values) == 1 else ""
            plot.plot(range(1, len(values) + 1), values, color="0.75", linewidth=0.6, marker=marker)
        plot.plot(range(1, len(first) + 1), first, color="black", marker="o" if len(first) <= 25 else "")
        plot.locator_params(axis="x", integer=True, min_n_ticks=1)
        if 0 < _LOGARITHMIC_ABOVE * first.min() < first.max():
            plot.set_yscale("log")
    return figure
