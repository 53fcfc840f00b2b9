import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from mlbench.algorithms import ClassifierChains
from tests.algorithms.splits import generated


@pytest.mark.parametrize("C", [0.01, 1, 50])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_our_solver_gives_the_chains_of_an_exact_linear_svc(is_sparse, C):
    X, Y, X_test, _ = generated(n=80)
    if is_sparse:
        X, X_test = (sparse.csr_array(each * (each > np.quantile(X, 0.85))) for each in (X, X_test))
    ours, theirs = (
        ClassifierChains(base=base, C=C, chains=3, bootstrap=True, random_state=0).fit(X, Y)
        for base in ("svm", LinearSVC(tol=1e-10, dual=False, max_iter=10_000))
    )
    np.testing.assert_allclose(ours.decision_function(X_test), theirs.decision_function(X_test), atol=2e-3)
