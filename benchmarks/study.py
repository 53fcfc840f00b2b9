"""The benchmark's ranks beside those of the 2022 study, on the methods and data sets that both have."""

from pathlib import Path

import pandas as pd

from mlbench.measures import find_measure, in_words
from mlbench.studies.benchmark import Benchmark


def average_ranks(figures: pd.DataFrame, measure: str) -> pd.Series:
    """At the study's three decimals, so that both sides tie alike. A failure ranks last."""
    ascending = not find_measure(measure).higher_is_better
    return figures.round(3).rank(axis=1, ascending=ascending, na_option="bottom").mean()


def table() -> str:
    benchmark = Benchmark.of()
    study = pd.read_csv(Path(__file__).with_name("study.csv"), comment="#", index_col=["measure", "dataset"])
    folds = pd.concat(pd.read_csv(benchmark.path(name)) for name in benchmark.datasets)
    measures = study.index.unique("measure")
    datasets = study.index.unique("dataset").intersection(folds.dataset.unique())
    ours, theirs, gains = {}, {}, {}
    for measure in measures:
        means = folds.groupby(["dataset", "algorithm"])[measure].agg(pd.Series.mean, skipna=False).unstack()
        ours[measure] = average_ranks(means.loc[datasets, study.columns], measure)
        gains[measure] = (means.loc[datasets, study.columns] - study.loc[measure].loc[datasets]).median()
        theirs[measure] = average_ranks(study.loc[measure].loc[datasets], measure)
    lead = measures[0]
    lines = [
        f"| on {len(datasets)} data sets | {' | '.join(map(in_words, measures))} | gain |",
        "|---" + "|--:" * (len(measures) + 1) + "|",
    ]
    for name in ours[lead].sort_values(kind="stable").index:
        cells = (f"{ours[measure][name]:.1f} / {theirs[measure][name]:.1f}" for measure in measures)
        lines.append(f"| `{name}` | {' | '.join(cells)} | {gains[lead][name]:+.3f} |")
    return "\n".join(lines) + "\n"
