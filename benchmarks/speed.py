"""Speed ratios, each side by side on one thread, after a check that both sides did the same work.

python -m benchmarks.speed --peers PYTHON [NAME...]
"""

import argparse
import itertools
import math
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn import metrics
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

import mlbench
from mlbench.algorithms import LIFT, LSFFSL, MLGAL, MLLOC, MLkNN
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.arrays import Array
from mlbench.data.folds import inner_folds
from mlbench.data.splits import splits_of
from mlbench.digests import shuffled
from mlbench.experiment.method import Method
from mlbench.machine import machine, versions
from mlbench.measures import COLUMNS, Evaluation
from mlbench.model.evaluator import Evaluator
from mlbench.model.search import INNER_FOLDS
from mlbench.spec.protocol import Protocol
from tests.algorithms.online.literal_omkmc import literal_scores
from tests.algorithms.plain import plain_lift, plain_ml_loc

YEAST = mlbench.load("yeast")
SPLITS = splits_of(YEAST, Protocol.parse(10))
X, Y, X_TEST, Y_TEST = (A[rows] for rows in (SPLITS[0].train, SPLITS[0].test) for A in (YEAST.X, YEAST.Y))


class Race(NamedTuple):
    work: str
    against: str
    target: float
    ours: float
    theirs: float
    check: str


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The least processor time of the repeats, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def agreement(what: str, ours: Any, theirs: Any, within: float) -> str:
    gap = float(np.abs(np.subtract(ours, theirs)).max())
    if not gap <= within:
        raise SystemExit(f"The two sides did not do the same work: {what} by {gap:.3g}, above {within:g}.")
    return f"{what} by {gap:.1g}"


def same_precision(truth: Array, ours: Array, theirs: Array, within: float) -> str:
    both = (Evaluation(truth, scores, truth).measure("average_precision") for scores in (ours, theirs))
    return agreement("average precision differs", next(both), next(both), within)


def warmed(model: Any) -> Any:
    """Load the compiled code, which is paid once a process."""
    model.fit(X[:60], Y[:60]).predict(X[:5])
    return model


def ml_knn(peers: str) -> Race:
    fold_of, model = np.empty(len(YEAST.Y), int), warmed(MLkNN())

    def cross_validate() -> Array:
        scores = np.empty(YEAST.Y.shape)
        for split in SPLITS:
            fold_of[split.test] = split.fold
            model.fit(YEAST.X[split.train], YEAST.Y[split.train])
            scores[split.test] = model.decision_function(YEAST.X[split.test])
        return scores

    ours, scores = timed(cross_validate)
    with tempfile.TemporaryDirectory() as folder:
        given, answer = Path(folder, "given.npz"), Path(folder, "answer.npz")
        np.savez(given, X=YEAST.X, Y=YEAST.Y.astype(int), fold_of=fold_of)
        subprocess.run([peers, Path(__file__).with_name("peer_ml_knn.py"), given, answer], check=True)
        with np.load(answer) as peer:
            # Loosely: the peer counts a training row as its own neighbour.
            check, theirs = same_precision(YEAST.Y, scores, peer["scores"], 0.03), float(peer["seconds"])
    return Race("ML-kNN, 10 folds of yeast", "scikit-multilearn-ng 0.0.8", 10, ours, theirs, check)


def lift(peers: str) -> Race:
    model = warmed(LIFT(random_state=0))
    ours, scores = timed(lambda: model.fit(X, Y).decision_function(X_TEST))
    theirs, plain = timed(lambda: plain_lift(X, Y, X_TEST, model.r, 0))
    check = same_precision(Y_TEST, scores, plain, 0.01)
    return Race("LIFT, one fold of yeast", "KMeans and SVC, 5-fold calibration", 3, ours, theirs, check)


def ml_gal(peers: str) -> Race:
    model = warmed(MLGAL(random_state=0))
    peer = MLPClassifier(64, solver="lbfgs", alpha=1 / model.lambda1, max_iter=100, tol=0, random_state=0)
    ours, _ = timed(lambda: model.fit(X, Y), 3)
    with warnings.catch_warnings(action="ignore"):
        theirs, _ = timed(lambda: peer.fit(X, Y), 3)
    agreement("iterations differ", [model.n_iter_, peer.n_iter_], 100, 0)
    check = same_precision(Y_TEST, model.decision_function(X_TEST), peer.predict_proba(X_TEST), 0.03)
    return Race("ML-GAL, 100 iterations on yeast", "MLPClassifier(64, lbfgs)", 2, ours, theirs, check)


def lsffsl_grid(peers: str) -> Race:
    method = replace(Method.parse("lsffsl[random_state=0]"), search="grid")
    warmed(LSFFSL())
    points = list(itertools.product(*(range(len(axis)) for axis in method.grid.values())))
    training = YEAST.take(SPLITS[0].train)
    fold_of = inner_folds(len(training.Y), None, INNER_FOLDS, "inner folds", 0)
    trials = Evaluator(method, method.grid, training, fold_of, "none", 0, keep_folds=False)
    ours, merits = timed(
        lambda: np.mean([trials.merits(points, fold) for fold in range(INNER_FOLDS)], axis=0)
    )
    # A fit's cost depends on L alone, so the sample has each L equally often.
    order = shuffled(len(points), "sample")
    sample = [
        i for L in method.grid["L"] for i in [i for i in order if trials.parameters(points[i])["L"] == L][:4]
    ]
    peer = GridSearchCV(
        LSFFSL(random_state=0),
        [{name: [value] for name, value in trials.parameters(points[i]).items()} for i in sample],
        scoring=lambda model, X, Y: Evaluation(Y, model.decision_function(X), Y).measure("average_precision"),
        cv=PredefinedSplit(shuffled(len(Y), "inner folds", 0) % INNER_FOLDS),
        refit=False,
    )
    theirs = timed(lambda: peer.fit(X, Y))[0] * len(points) / len(sample)
    check = agreement("inner scores differ", merits[sample], peer.cv_results_["mean_test_score"], 1e-3)
    against = f"GridSearchCV, scaled from {len(sample)} points"
    return Race("LSFFSL, the whole grid on one fold of yeast", against, 5, ours, theirs, check)


def ml_loc(peers: str) -> Race:
    model = warmed(MLLOC(random_state=0))
    ours, scores = timed(lambda: model.fit(X, Y).decision_function(X_TEST))
    theirs, plain = timed(lambda: plain_ml_loc(X, Y, X_TEST, 0))
    check = same_precision(Y_TEST, scores, plain, 0.015)
    return Race("ML-LOC, one fold of yeast", "its plain scikit-learn form", 4, ours, theirs, check)


def omkmc(peers: str) -> Race:
    enron = mlbench.load("enron")
    train, test = enron.given_split
    model = ALGORITHMS.entry("omkmc-ik").create(random_state=0)
    ours, scores = timed(
        lambda: model.fit(enron.X[train], enron.Y[train]).decision_function(enron.X[test]), 3
    )
    theirs, literal = timed(lambda: literal_scores(model, enron.X[train], enron.Y[train], enron.X[test]))
    check = same_precision(enron.Y[test], scores, literal, 0.005)
    return Race("OMKMC with isolation kernels, enron", "the literal NumPy version", 20, ours, theirs, check)


def ranking_measures(peers: str) -> Race:
    random = np.random.default_rng(0)
    scores, truth = random.random((10_000, 100)), random.random((10_000, 100)) < 0.05
    truth[np.arange(10_000), random.integers(100, size=10_000)] = True

    def ours_of() -> list[float]:
        evaluation = Evaluation(truth, scores, truth)
        return [evaluation.measure(name) for name in ("coverage", "ranking_loss", "average_precision")]

    peer = (metrics.coverage_error, metrics.label_ranking_loss, metrics.label_ranking_average_precision_score)
    ours, figures = timed(ours_of, 3)
    theirs, expected = timed(lambda: [measure(truth, scores) for measure in peer])
    check = agreement("the figures differ", np.add(figures, [1, 0, 0]), expected, 1e-9)
    return Race("ranking measures, 10,000 x 100", "scikit-learn's three functions", 10, ours, theirs, check)


def two_jobs(peers: str) -> Race:
    """The whole command on the wall clock, start-up included. It needs two idle cores."""
    warmed(LIFT())  # or the first side alone would pay for compiling
    command = [sys.executable, "-m", "mlbench", "run", "--algo", "lift", "--dataset", "yeast", "--cv", "4x10"]
    times, frames = [], []
    for jobs in ("2", "1"):
        with tempfile.TemporaryDirectory() as store:
            start = time.perf_counter()
            subprocess.run([*command, "--jobs", jobs, "--results", store], check=True, capture_output=True)
            times.append(time.perf_counter() - start)
            frames.append(mlbench.load_results(store)[list(COLUMNS)].to_numpy())
    check = agreement("the figures differ", frames[0], frames[1], 0)
    return Race("40 tasks (LIFT, yeast) at --jobs 2", "--jobs 1", 1.8, times[0], times[1], check)


def arithmetic_rates() -> str:
    """Only the multiplications and additions of each method's matrix products count."""
    (n, d), q = X.shape, Y.shape[1]
    square = np.ones((2000, 2000), np.float32)
    peak = 2 * math.prod((*square.shape, len(square))) / timed(lambda: square @ square, 3)[0]
    lsffsl, gal = warmed(LSFFSL(random_state=0)), warmed(MLGAL(random_state=0))
    seconds = [timed(lambda model=model: model.fit(X, Y), 3)[0] for model in (lsffsl, gal)]
    L, width = lsffsl.L, gal.width
    operations = [
        2 * n * L * (d + L / 2 + q) + L**3 / 3 + lsffsl.max_iter * 2 * L * q * (L + q),
        gal.n_evaluations_ * n * width * (4 * d + 6 * q),
    ]
    shares = [count / spent / peak for count, spent in zip(operations, seconds, strict=True)]
    return (
        f"A plain single-precision matrix product runs at {peak / 1e9:.0f} GFLOP/s. "
        f"On a fold of yeast, LSFFSL reaches {shares[0]:.0%} of that and ML-GAL {shares[1]:.0%}."
    )


RACES = {
    race.__name__: race
    for race in (ml_knn, lift, ml_gal, lsffsl_grid, ml_loc, omkmc, ranking_measures, two_jobs)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=sys.executable, help="a Python that has scikit-multilearn-ng")
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(RACES)}, rates")
    arguments = parser.parse_args()
    names = arguments.names or [*RACES, "rates"]
    print(f"{machine()}; {versions()}\n")
    print("| work | against | ours (s) | theirs (s) | ratio | target | same work |")
    print("|---|---|--:|--:|--:|--:|---|")
    with threadpool_limits(1):
        for name in (name for name in names if name != "rates"):
            try:
                race = RACES[name](arguments.peers)
            except mlbench.InputError as error:
                print(f"| {name} | not run: {error} | | | | | |")
                continue
            figures = f"{race.ours:.3g} | {race.theirs:.3g} | {race.theirs / race.ours:.2f} | {race.target:g}"
            print(f"| {race.work} | {race.against} | {figures} | {race.check} |", flush=True)
        if "rates" in names:
            print(f"\n{arithmetic_rates()}")


if __name__ == "__main__":
    main()
