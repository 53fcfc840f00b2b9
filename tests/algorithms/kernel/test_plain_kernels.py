import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC

from mlbench.algorithms import KRR, GaussianBR
from tests.algorithms.splits import generated

X, Y, X_TEST, _ = generated(n=80)
SIGMA = 0.5 / X.var(axis=0).sum()


def test_krr_is_scikit_learns_on_centred_labels():
    means = Y.mean(axis=0)
    expected = KernelRidge(alpha=0.3, kernel="rbf", gamma=SIGMA).fit(X, Y - means).predict(X_TEST) + means
    np.testing.assert_allclose(KRR(gamma=0.5, ridge=0.3).fit(X, Y).decision_function(X_TEST), expected)


def test_each_gaussian_svm_is_scikit_learns():
    expected = [SVC(C=4, gamma=SIGMA, tol=1e-6).fit(X, label).decision_function(X_TEST) for label in Y.T]
    scores = GaussianBR(gamma=0.5, C=4).fit(X, Y).decision_function(X_TEST)
    np.testing.assert_allclose(scores, np.transpose(expected), atol=5e-3)
