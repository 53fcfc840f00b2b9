"""The PyTorch networks: their speed, their memory with many labels, and their figures beside a reference's.

python -m benchmarks.neural [speed] [memory] [figures]

`figures` takes about a quarter of an hour of processor time. Peak memory needs Linux.
"""

import argparse
import multiprocessing
import resource
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import fmean, median, stdev

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import nn

import mlbench
from benchmarks.methods import Split, given_split
from benchmarks.speed import timed
from mlbench import devices
from mlbench.algorithms import DeepMLP, TorchClassifier
from mlbench.experiment.method import Method
from mlbench.grouping import grouped
from mlbench.machine import machine, versions
from mlbench.measures import evaluate
from mlbench.model.estimators import create

# Average precision on the given split: the mean of three seeds, from separate programs of the same methods.
REFERENCE = {
    "deep-mlp": {"emotions": 0.809, "yeast": 0.765},
    "deep-mlp[loss=asymmetric]": {"emotions": 0.798, "yeast": 0.761},
    "deep-mlp[loss=zlpr]": {"emotions": 0.808, "yeast": 0.766},
    "deep-mlp[loss=two-way]": {"emotions": 0.811, "yeast": 0.763},
    "dela": {"emotions": 0.805, "yeast": 0.764},
    "clif": {"emotions": 0.794, "yeast": 0.761},
    "tabm": {"emotions": 0.798},
}
WITHIN = 0.02
ROUNDS = 5


def network(text: str, seed: int = 0) -> TorchClassifier:
    return create(Method.parse(text), seed=seed)


def figures() -> None:
    print(
        "| algorithm | data | average precision | reference | epochs | seconds |\n|---|---|--:|--:|--:|--:|"
    )
    missed = []
    for text, references in REFERENCE.items():
        for name, reference in references.items():
            try:
                X, Y, X_test, Y_test = given_split(name)
            except mlbench.InputError as error:
                print(f"| `{text}` | not run: {error} | | | | |")
                continue
            seconds, models = zip(
                *(timed(partial(network(text, seed).fit, X, Y)) for seed in range(3)), strict=True
            )
            found = [
                evaluate(Y_test, *each.predict_with_scores(X_test))["average_precision"] for each in models
            ]
            epochs = fmean(len(each.objective_) for each in models)
            cells = f"{fmean(found):.3f} ± {stdev(found):.3f} | {reference:.3f} | {epochs:.0f}"
            print(f"| `{text}` | {name} | {cells} | {fmean(seconds):.0f} |", flush=True)
            if abs(fmean(found) - reference) > WITHIN:
                missed.append(f"{text} on {name}")
    if missed:
        raise SystemExit(f"Further than {WITHIN} from the reference: {', '.join(missed)}.")


def speed() -> None:
    yeast = given_split("yeast")
    print("| on yeast | against | ours (s) | theirs (s) | ours / theirs | at most | the largest parts |")
    print("|---|---|--:|--:|--:|--:|---|")
    for text in ("dela[epochs=3]", "clif[epochs=3]"):
        fit = partial(network(text).fit, yeast.X, yeast.Y)
        products, parts = profiled(fit)
        race(text, "its matrix products alone", fit, partial(multiply, products), 1.5, parts)
    ours = network("deep-mlp[epochs=30]")
    fit = partial(ours.fit, yeast.X, yeast.Y)
    race("deep-mlp[epochs=30]", "a plain loop", fit, partial(plain_loop, ours, yeast), 1, profiled(fit)[1])


def race(text: str, against: str, ours: partial, theirs: partial, target: float, parts: str) -> None:
    """The two sides take turns, so that a busy machine slows both."""
    own, other = np.min([[timed(ours)[0], timed(theirs)[0]] for _ in range(ROUNDS)], axis=0)
    print(
        f"| `{text}` | {against} | {own:.2f} | {other:.2f} | {own / other:.2f} | {target} | {parts} |",
        flush=True,
    )


def profiled(fit: partial) -> tuple[Counter, str]:
    """How often a fit multiplies matrices of each size, and where its time goes."""
    with torch.profiler.profile(record_shapes=True) as profile:
        fit()
    products, seconds = Counter(), Counter()
    for (name, _), calls in grouped(
        profile.events(), lambda call: (call.name, repr(call.input_shapes))
    ).items():
        # The profiler reads the wall clock, so the median leaves out other programs' turns.
        seconds[name.removeprefix("aten::")] += len(calls) * median(
            call.self_cpu_time_total for call in calls
        )
        if name in ("aten::mm", "aten::addmm"):
            left, right = [shape for shape in calls[0].input_shapes if len(shape) == 2][-2:]
            products[*left, right[1]] += len(calls)
    return products, ", ".join(
        f"{name} {part / seconds.total():.0%}" for name, part in seconds.most_common(7)
    )


def multiply(products: Counter) -> None:
    for (rows, inner, columns), count in products.items():
        left, right, out = torch.ones(rows, inner), torch.ones(inner, columns), torch.empty(rows, columns)
        for _ in range(count):
            torch.mm(left, right, out=out)


def plain_loop(like: DeepMLP, split: Split) -> None:
    """The same network, rows and epochs, without a DataLoader and without choosing an epoch."""
    n_rows = int(len(split.Y) * (1 - like.validation))
    X = torch.tensor((split.X - split.X.mean(axis=0)) / split.X.std(axis=0), dtype=torch.float32)
    Y, module = torch.tensor(split.Y, dtype=torch.float32), nn.Sequential()
    for inputs in (X.shape[1], like.width):
        module.extend([nn.Linear(inputs, like.width), nn.ReLU(), nn.Dropout(like.dropout)])
    module.append(nn.Linear(like.width, Y.shape[1]))
    optimizer = torch.optim.AdamW(module.parameters(), like.learning_rate, weight_decay=like.weight_decay)
    for _ in range(like.epochs):
        for rows in torch.randperm(n_rows).split(like.batch_size):
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(module(X[rows]), Y[rows]).backward()
            optimizer.step()


def memory() -> None:
    print("| with 1,112 rows and 1,000 labels | peak memory (GB) | at most |\n|---|--:|--:|")
    for text in ("dela[epochs=1]", "clif[epochs=1]"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            print(f"| `{text}` | {process.submit(peak_gigabytes, text).result():.2f} | 2 |", flush=True)


def peak_gigabytes(text: str) -> float:
    """The rows leave one full batch of CLIF's after a tenth is held out."""
    random = np.random.default_rng(0)
    X, Y = random.random((1112, 500)), random.random((1112, 1000)) < 0.02
    with devices.using("cpu"), warnings.catch_warnings(action="ignore"):
        network(text).fit(X, Y).predict(X)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    parts = {"speed": speed, "memory": memory, "figures": figures}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(parts)}")
    names = parser.parse_args().names or parts
    print(f"{machine()}; {versions()}, torch {torch.__version__}")
    with devices.using("cpu"), threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        devices.start()
        for name in names:
            print()
            parts[name]()


if __name__ == "__main__":
    main()
