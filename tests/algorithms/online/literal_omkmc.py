"""OMKMC as its equations read: whole kernel matrices, one row and one kernel at a time, in plain NumPy.

It shares no code with the package. It only draws its random numbers in the same order.
"""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import log_softmax


def literal_scores(model, X, Y, X_test):
    """Return the test scores of an OMKMC with the parameters of `model`, whose random_state is a number."""
    X, X_test = (A.toarray() if sparse.issparse(A) else np.asarray(A) for A in (X, X_test))
    n, q = Y.shape
    random = np.random.RandomState(model.random_state)
    K = kernel_matrices(model, np.vstack([X, X_test]), n, random.randint(2**31 - 1))
    eta = model.eta or {"gaussian": 0.5, "isolation": 4}[model.kernel]
    shrink = 1 - eta * model.lambda_
    A = [np.zeros((n, q + 1)) for _ in K]
    log_beta = log_softmax(np.zeros(len(K)))

    for epoch in range(model.epochs):
        for i in random.permutation(n) if model.shuffle else range(n):
            if epoch < model.warm_up:
                for K_m, A_m in zip(K, A, strict=True):
                    for _ in range(model.max_iter):
                        c = step_direction(K_m[i] @ A_m, Y[i])
                        A_m *= shrink
                        A_m[i] += eta * c
                        if not c.any():
                            break
                continue
            for _ in range(model.max_iter):
                beta = np.exp(log_beta)
                outputs = np.array([K_m[i] @ A_m for K_m, A_m in zip(K, A, strict=True)])
                c = step_direction(beta @ outputs, Y[i])
                for A_m, beta_m in zip(A, beta, strict=True):
                    A_m *= shrink
                    A_m[i] += eta * beta_m * c
                log_beta = log_softmax(log_beta + model.alpha * outputs @ c)
                if not c.any():
                    break

    f = sum(beta_m * K_m[n:] @ A_m for beta_m, K_m, A_m in zip(np.exp(log_beta), K, A, strict=True))
    return f[:, :q] - f[:, q:]


def step_direction(output, labels):
    margins, relevant = output[:-1] - output[-1], labels == 1
    c = np.zeros(len(output))
    c[:-1][relevant & (margins < 1)] = 1 / max(relevant.sum(), 1)
    c[:-1][~relevant & (-margins < 1)] = -1 / max((~relevant).sum(), 1)
    c[-1] = -c.sum()
    return c


def kernel_matrices(model, rows, n, seed):
    """Each kernel's values between all rows and the first n, which are the training rows."""
    if (rows == np.round(rows)).all():  # exact either way, and far quicker on wide data
        norms = (rows**2).sum(axis=1)
        squared = norms[:, None] + norms[:n] - 2 * rows @ rows[:n].T
    else:
        squared = cdist(rows, rows[:n], "sqeuclidean")
    matrices = []
    if model.kernel == "gaussian":
        sigma2 = model.max_sigma2
        while sigma2 >= model.min_sigma2:
            matrices.append(np.exp(-squared / (2 * sigma2)))
            sigma2 /= 2
        return matrices
    random, psi = np.random.RandomState(seed), model.min_psi
    while psi <= min(n / 2, model.max_psi or n):
        shared_cells = np.zeros(squared.shape, dtype=np.uint16)
        for _ in range(model.t):
            cell = squared[:, random.permutation(n)[:psi]].argmin(axis=1).astype(np.uint16)
            shared_cells += cell[:, None] == cell[:n]
        matrices.append(shared_cells / model.t)
        psi *= 2
    return matrices
