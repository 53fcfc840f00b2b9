"""Speed ratios of the wrappers, the self-tuning models and BRkNN, and the cost of single fits.

python -m benchmarks.methods --peers PYTHON [NAME...]
python -m benchmarks.methods --fit ALGORITHM... [--dataset NAME]

Peak memory needs Linux or macOS.
"""

import argparse
import itertools
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from threadpoolctl import threadpool_limits

import mlbench
from benchmarks.speed import SPLITS, YEAST, Race, agreement, same_precision, timed
from mlbench.algorithms.auto import ridges
from mlbench.algorithms.auto.sample import Sample
from mlbench.algorithms.base import Prediction
from mlbench.arrays import Array, Matrix
from mlbench.experiment.method import Method
from mlbench.machine import machine, versions
from mlbench.model.estimators import create
from mlbench.model.features import prepared_features


class Split(NamedTuple):
    X: Matrix
    Y: Array
    X_test: Matrix
    Y_test: Array

    def timed(self, algorithm: str, repeats: int = 1) -> tuple[float, Prediction]:
        """Fit and predict. A first small fit loads the compiled code, which is paid once a process."""
        model = create(Method.parse(algorithm), seed=0)
        commonest = np.argsort(self.Y.sum(axis=0))[-4:]
        model.fit(self.X[:100], self.Y[:100, commonest]).predict(self.X[:5])
        return timed(lambda: model.fit(self.X, self.Y).predict_with_scores(self.X_test), repeats)

    def with_varying_labels(self) -> "Split":
        varying = self.Y.min(axis=0) != self.Y.max(axis=0)
        return self._replace(Y=self.Y[:, varying], Y_test=self.Y_test[:, varying])


def given_split(name: str) -> Split:
    data = mlbench.load(name)
    train, test = data.given_split
    X, X_test = prepared_features(data.X[train], data.X[test], data.scaling)
    return Split(X, data.Y[train], X_test, data.Y[test])


def br_on(name: str) -> Race:
    split = given_split(name).with_varying_labels()
    X, Y, X_test, _ = split
    ours, (scores, _) = split.timed("br[base=logistic]", 3)
    theirs, _ = timed(lambda: OneVsRestClassifier(LogisticRegression()).fit(X, Y).predict_proba(X_test), 3)
    exact = OneVsRestClassifier(LogisticRegression(tol=1e-9, solver="newton-cg")).fit(X, Y[:, :20])
    gap = np.abs(scores[:, :20] - exact.predict_proba(X_test)).mean()
    check = agreement("probabilities differ from exact ones", gap, 0, 1e-3)
    return Race(f"`br[base=logistic]` on {name}", "`OneVsRestClassifier`", 0, ours, theirs, check)


def br(peers: str) -> Iterator[Race]:
    races = [br_on(name) for name in ("enron", "yeast", "arts", "corel5k")]
    yield from races
    ours, theirs = (statistics.geometric_mean(side) for side in zip(*(r[3:5] for r in races), strict=True))
    yield Race("their geometric mean", races[0].against, 5, ours, theirs, "")


def clr(peers: str) -> Iterator[Race]:
    split = given_split("medical").with_varying_labels()
    X, Y, X_test, Y_test = split

    def one_by_one() -> Array:
        votes = np.column_stack([LogisticRegression().fit(X, y).predict(X_test) for y in Y.T]).astype(int)
        for a, b in itertools.combinations(range(Y.shape[1]), 2):
            if (rows := Y[:, a] != Y[:, b]).any():
                y = Y[rows, a]
                wins = y[0] if y.min() == y.max() else LogisticRegression().fit(X[rows], y).predict(X_test)
                votes[:, a] += wins
                votes[:, b] += 1 - wins
        return votes

    ours, (scores, _) = split.timed("clr", 3)
    theirs, votes = timed(one_by_one, 3)
    check = same_precision(Y_test, scores, votes, 0.002)
    yield Race("`clr` on medical", "one `LogisticRegression` a pair", 5, ours, theirs, check)


def kernel_ridge(peers: str) -> Iterator[Race]:
    """A fit costs the same at every point, so the peer tries each width at one penalty alone."""
    split = given_split("yeast")
    ours, _ = split.timed("kernel-ridge")
    sample, random, theirs, gaps = Sample(split.X, split.Y), np.random.RandomState(0), 0.0, []
    means = split.Y.mean(axis=0)
    for kernel, tuned in zip(
        ("rbf", "laplacian", "laplacian"), ridges.tuned_kernels(sample, random), strict=True
    ):
        X, peer = (
            tuned.view(split.X),
            KernelRidge(kernel=kernel, alpha=tuned.penalty, gamma=tuned.kernel.gamma),
        )
        widths = np.array(ridges.GAMMAS) / ridges.median_distance(tuned.kernel.distances(X, X))
        search = GridSearchCV(peer, {"gamma": widths}, scoring="neg_mean_squared_error", refit=False)
        theirs += timed(partial(search.fit, X, split.Y - means))[0] * len(ridges.KERNEL_PENALTIES)
        scores = ridges.kernel_ridge(sample, tuned, random).member.scores(split.X_test)
        gaps.append(scores - means - peer.fit(X, split.Y - means).predict(tuned.view(split.X_test)))
    check = agreement("scores at our chosen points differ", gaps, 0, 1e-6)
    against = "`GridSearchCV(KernelRidge)`, scaled from 18 of 216 points"
    yield Race("`kernel-ridge` on yeast", against, 10, ours, theirs, check)


def brknn(peers: str) -> Iterator[Race]:
    model = create(Method.parse("brknn[preprocess=none]"))
    fold_of, scores = np.empty(len(YEAST.Y), int), np.empty(YEAST.Y.shape)

    def cross_validate() -> None:
        for split in SPLITS:
            fold_of[split.test] = split.fold
            model.fit(YEAST.X[split.train], YEAST.Y[split.train])
            scores[split.test] = model.decision_function(YEAST.X[split.test])

    ours, _ = timed(cross_validate, 3)
    with tempfile.TemporaryDirectory() as folder:
        given, answer = Path(folder, "given.npz"), Path(folder, "answer.npz")
        np.savez(given, X=YEAST.X, Y=YEAST.Y.astype(int), fold_of=fold_of)
        theirs = []
        for _ in range(3):
            subprocess.run([peers, Path(__file__).with_name("peer_brknn.py"), given, answer], check=True)
            with np.load(answer) as peer:
                check = agreement("scores differ", scores, peer["scores"], 1e-3)
                theirs.append(float(peer["seconds"]))
    yield Race("`brknn`, 10 folds of yeast", "scikit-multilearn-ng 0.0.8", 10, ours, min(theirs), check)


def auto(peers: str) -> Iterator[Race]:
    ours, theirs = (cost_of(algorithm, "corel5k") for algorithm in ("auto", "lift[r=0.2]"))
    precisions = " against ".join(f"{each.figures['average_precision']:.3f}" for each in (ours, theirs))
    note = f"peak {ours.gigabytes:.2f} GB (at most 2); average precision {precisions}"
    yield Race("`auto` on corel5k", "`lift[r=0.2]`", 1 / 3, ours.seconds, theirs.seconds, note)


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    figures: dict[str, float]


def cost_of(algorithm: str, dataset: str) -> Cost:
    """In a new process, since the peak memory never falls."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_cost_here, algorithm, dataset).result()


def _cost_here(algorithm: str, dataset: str) -> Cost:
    import resource

    split = given_split(dataset)
    with threadpool_limits(1):
        seconds, prediction = split.timed(algorithm)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, peak / 1e9, mlbench.evaluate(split.Y_test, *prediction))


RACES: dict[str, Callable[[str], Iterator[Race]]] = {
    race.__name__: race for race in (br, clr, kernel_ridge, brknn, auto)
}


def print_costs(algorithms: list[str], dataset: str) -> None:
    measures = ("average_precision", "hamming_loss", "micro_f1", "macro_f1")
    print(f"| algorithm | seconds | GB | {' | '.join(measures)} |\n|---{'|--:' * 6}|")
    for algorithm in algorithms:
        seconds, gigabytes, figures = cost_of(algorithm, dataset)
        cells = " | ".join(f"{figures[measure]:.4f}" for measure in measures)
        print(f"| `{algorithm}` | {seconds:.1f} | {gigabytes:.2f} | {cells} |", flush=True)


def print_races(names: list[str], peers: str) -> None:
    print("| work | against | ours (s) | theirs (s) | ratio | target | same work |")
    print("|---|---|--:|--:|--:|--:|---|")
    for name in names:
        try:
            for work, against, target, ours, theirs, check in RACES[name](peers):
                figures = (
                    f"{ours:.3g} | {theirs:.3g} | {theirs / ours:.2f} | {f'{target:.2g}' if target else ''}"
                )
                print(f"| {work} | {against} | {figures} | {check} |", flush=True)
        except mlbench.InputError as error:
            print(f"| {name} | not run: {error} | | | | | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=sys.executable, help="a Python that has scikit-multilearn-ng")
    parser.add_argument("--fit", nargs="+", help="algorithms to fit once each, in place of the races")
    parser.add_argument("--dataset", default="corel5k", help="the data set of --fit; it needs a given split")
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(RACES)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(RACES):
        parser.error(f"there is no race called {min(unknown)}")
    print(f"{machine()}; {versions()}\n")
    with threadpool_limits(1):
        if arguments.fit:
            print_costs(arguments.fit, arguments.dataset)
        else:
            print_races(arguments.names or list(RACES), arguments.peers)


if __name__ == "__main__":
    main()
