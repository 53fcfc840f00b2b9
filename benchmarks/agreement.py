"""Our figures beside those of each method's reference program.

python -m benchmarks.agreement [NAME...]
"""

import sys
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

import mlbench
from mlbench.experiment.method import Method
from mlbench.model.estimators import create
from mlbench.model.features import prepared_features

MEASURES = ["hamming_loss", "ranking_loss", "average_precision"]


def our_figures(algorithm: str, dataset: str, scaling: str, runs: int) -> pd.Series:
    data = mlbench.load(dataset)
    train, test = data.given_split
    X_train, X_test = prepared_features(data.X[train], data.X[test], scaling)
    models = (create(Method.parse(algorithm), seed=seed).fit(X_train, data.Y[train]) for seed in range(runs))
    return pd.DataFrame(
        mlbench.evaluate(data.Y[test], *each.predict_with_scores(X_test), "zhang") for each in models
    ).mean()


def main() -> None:
    print("| algorithm | data | scaling | runs | Hamming loss | ranking loss | average precision |")
    print("|---|---|---|--:|---|---|---|")
    for case in pd.read_csv(Path(__file__).with_name("authors.csv"), comment="#").itertuples():
        if sys.argv[1:] and case.algorithm.partition("[")[0] not in sys.argv[1:]:
            continue
        with threadpool_limits(1):
            ours = our_figures(case.algorithm, case.dataset, case.scaling, case.runs)
        digits = 6 if case.runs == 1 else 3
        pairs = ((ours[name], getattr(case, name)) for name in MEASURES)
        cells = " | ".join(f"{a:.{digits}f} / {b:.{digits}f}" if pd.notna(b) else "–" for a, b in pairs)
        print(f"| `{case.algorithm}` | {case.dataset} | {case.scaling} | {case.runs} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
