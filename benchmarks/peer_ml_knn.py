"""Times scikit-multilearn-ng's ML-kNN. It runs in the peers' own environment, so it imports no mlbench."""

import sys
import time

import numpy as np
from skmultilearn.adapt import MLkNN

data = np.load(sys.argv[1])
X, Y, fold_of = data["X"], data["Y"], data["fold_of"]
scores = np.empty(Y.shape)
start = time.process_time()
for fold in np.unique(fold_of):
    test = fold_of == fold
    scores[test] = MLkNN(k=10, s=1.0).fit(X[~test], Y[~test]).predict_proba(X[test]).toarray()
np.savez(sys.argv[2], scores=scores, seconds=time.process_time() - start)
