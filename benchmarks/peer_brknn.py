"""Times scikit-multilearn-ng's BRkNN. It runs in the peers' own environment, so it imports no mlbench."""

import sys
import time

import numpy as np
from skmultilearn.adapt import BRkNNaClassifier

data = np.load(sys.argv[1])
X, Y, fold_of = data["X"], data["Y"], data["fold_of"]
scores = np.empty(Y.shape)
start = time.process_time()
for fold in np.unique(fold_of):
    test = fold_of == fold
    model = BRkNNaClassifier(k=10).fit(X[~test], Y[~test])
    model.predict(X[test])
    scores[test] = model.confidences_
np.savez(sys.argv[2], scores=scores, seconds=time.process_time() - start)
