"""LIFT and ML-LOC written plainly with scikit-learn, sharing no code with mlbench's."""

import math
import warnings

import numpy as np
from scipy import sparse
from scipy.optimize import linprog, minimize
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances, linear_kernel, rbf_kernel
from sklearn.model_selection import KFold
from sklearn.svm import SVC, SVR


def plain_lift(X, Y, X_test, r, seed):
    """Return LIFT's test scores."""
    random = np.random.RandomState(seed)
    scores = np.tile(Y.mean(axis=0), (X_test.shape[0], 1))
    for label, y in enumerate(Y.T == 1):
        m = math.ceil(r * min(y.sum(), (~y).sum()))
        if m > 0:
            centres = np.vstack([k_means(X[side], m, random).cluster_centers_ for side in (y, ~y)])
            folds = [held_out for _, held_out in KFold(5, shuffle=True, random_state=random).split(y)]
            features, test_features = euclidean_distances(X, centres), euclidean_distances(X_test, centres)
            scores[:, label] = calibrated_svm(features, y, test_features, folds)
    return scores


def k_means(X, m, random):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct rows than clusters
        return KMeans(m, n_init=1, max_iter=100, random_state=random).fit(X)


def calibrated_svm(features, y, test_features, folds):
    def outputs(rows, new_features):
        if y[rows].all() or not y[rows].any():
            return 1 if y[rows].all() else -1
        return SVC(kernel="linear").fit(features[rows], y[rows]).decision_function(new_features)

    everything, f = np.arange(len(y)), np.empty(len(y))
    for fold in folds:
        f[fold] = outputs(np.delete(everything, fold), features[fold])
    A, B = platt(f, y)
    return np.clip(expit(-(A * outputs(everything, test_features) + B)), 1e-7, 1 - 1e-7)


def platt(f, y):
    n1, n0 = y.sum(), (~y).sum()
    targets = np.where(y, (n1 + 1) / (n1 + 2), 1 / (n0 + 2))

    def loss_and_gradient(point):
        z = point[0] * f + point[1]
        slopes = targets - expit(-z)
        return targets @ z + np.logaddexp(0, -z).sum(), np.array([slopes @ f, slopes.sum()])

    return minimize(loss_and_gradient, [0, math.log((n0 + 1) / (n1 + 1))], jac=True).x


def plain_ml_loc(X, Y, X_test, seed):
    """Return ML-LOC's test scores at its defaults."""
    random = np.random.RandomState(seed)
    clusters = k_means(2.0 * Y - 1, min(15, len(np.unique(Y, axis=0))), random)
    return ml_loc_from_clusters(X, Y, X_test, clusters.cluster_centers_, clusters.labels_, random)


def ml_loc_from_clusters(X, Y, X_test, prototypes, clusters, random, lambda2=100, chosen=None):
    """`chosen` has a gamma and an epsilon for each regression, to be preferred where they are as good."""
    X, X_test = (part.toarray() if sparse.issparse(part) else part for part in (X, X_test))
    T, varying = 2.0 * Y - 1, np.flatnonzero(Y.min(axis=0) < Y.max(axis=0))
    K, codes = linear_kernel(X) + 1e-4 * np.eye(len(Y)), np.eye(len(prototypes))[clusters]

    a, b = label_svms(K + codes @ codes.T, T[:, varying])
    U, H, costs = codes.T @ a, K @ a + b, lambda2 * euclidean_distances(T, prototypes, squared=True)
    codes = np.array([best_code(t, h, U, cost) for t, h, cost in zip(T[:, varying], H, costs, strict=True)])
    a, b = label_svms(K + codes @ codes.T, T[:, varying])

    kernels = {
        gamma: (rbf_kernel(X, gamma=gamma), rbf_kernel(X_test, X, gamma=gamma)) for gamma in (0.1, 1, 10)
    }
    preferred = [None] * codes.shape[1] if chosen is None else map(tuple, chosen)
    test_codes = np.column_stack(
        [tuned_svr(kernels, *each, random) for each in zip(codes.T, preferred, strict=True)]
    )
    outputs = (linear_kernel(X_test, X) + test_codes @ codes.T) @ a + b
    scores = T[0] * (1 + np.abs(outputs).max(axis=1, keepdims=True))
    scores[:, varying] = outputs
    return scores


def label_svms(K, T):
    a, b = np.zeros(T.shape), np.zeros(T.shape[1])
    for label, t in enumerate(T.T):
        svm = SVC(kernel="precomputed").fit(K, t)
        a[svm.support_, label], b[label] = svm.dual_coef_[0], svm.intercept_[0]
    return a, b


def best_code(t, h, U, cost):
    m, q = U.shape
    hinges = np.hstack([-(U * t).T, -np.eye(q)])
    simplex = [np.r_[np.ones(m), np.zeros(q)]]
    return linprog(np.r_[cost, np.ones(q)], A_ub=hinges, b_ub=t * h - 1, A_eq=simplex, b_eq=[1]).x[:m]


def tuned_svr(kernels, targets, preferred, random):
    n = len(targets)
    folds = random.permutation(n)[: n // 5 * 5].reshape(5, -1)

    def error(K, epsilon):
        total = 0
        for fold in folds:
            rest = np.delete(np.arange(n), fold)
            svr = SVR(kernel="precomputed", epsilon=epsilon).fit(K[np.ix_(rest, rest)], targets[rest])
            total += ((svr.predict(K[np.ix_(fold, rest)]) - targets[fold]) ** 2).sum()
        return total

    errors = {(gamma, eps): error(kernels[gamma][0], eps) for gamma in kernels for eps in (0.01, 0.1, 1)}
    # Two solvers at one tolerance may order errors this close either way.
    is_as_good = errors.get(preferred, np.inf) <= 1.001 * min(errors.values())
    gamma, epsilon = preferred if is_as_good else min(errors, key=errors.get)
    K, K_test = kernels[gamma]
    return SVR(kernel="precomputed", epsilon=epsilon).fit(K, targets).predict(K_test)
