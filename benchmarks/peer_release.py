"""Times one fit of whichever mlbench is imported, through names that every release has."""

import sys
import time

from sklearn.preprocessing import MinMaxScaler

import mlbench
from mlbench.algorithms import RBRL, ClassifierChains, LabelPowerset

MODELS = {
    "ecc": ClassifierChains(chains=10, bootstrap=True, random_state=0),
    "rakel": LabelPowerset(k=3, random_state=0),
    "lp": LabelPowerset(random_state=0),
    "rbrl": RBRL(),
    "rbrl-linear": RBRL(kernel="linear"),
}

if __name__ == "__main__":
    model, data = MODELS[sys.argv[1]], mlbench.load(sys.argv[2])
    train, test = data.given_split
    X = MinMaxScaler().fit(data.X[train]).transform(data.X) if data.scaling == "minmax" else data.X
    model.fit(X[train[:60]], data.Y[train[:60]]).predict(X[:5])  # loads the compiled code
    start = time.process_time()
    scores, labels = model.fit(X[train], data.Y[train]).predict_with_scores(X[test])
    seconds = time.process_time() - start
    print(seconds, mlbench.evaluate(data.Y[test], scores, labels)["average_precision"])
