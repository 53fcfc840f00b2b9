"""Choose OMKMC-GK's eta for Table 10 of omkmc.toml, on a sample of tmc2007-500's training rows.

One fit on all 21,519 training rows takes minutes, so a search on them would take hours. No test row is read.
"""

import numpy as np
from sklearn.model_selection import KFold

from mlbench import evaluate
from mlbench.algorithms import OMKMC
from mlbench.data import load

SAMPLE_ROWS = 3000

if __name__ == "__main__":
    data = load("tmc2007-500")
    sample = np.random.default_rng(0).choice(data.given_split[0], SAMPLE_ROWS, replace=False)
    X, Y = data.X[sample], data.Y[sample]
    for power in range(-5, 6):
        f1 = []
        for train, held_out in KFold(5).split(sample):
            model = OMKMC(eta=2.0**power, random_state=0).fit(X[train], Y[train])
            scores = model.decision_function(X[held_out])
            f1.append(evaluate(Y[held_out], scores, scores > 0)["f1"])
        print(f"eta = 2^{power}: F1 {np.mean(f1):.4f}", flush=True)
