import numpy as np
import pytest

from mlbench.algorithms.online.falt import FALT
from mlbench.algorithms.online.omkmc import OMKMC
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.errors import InputError
from mlbench.measures import evaluate
from tests.algorithms.online.literal_omkmc import literal_scores
from tests.algorithms.splits import generated, given_split

# With these step sizes no margin lands on exactly 1, where rounding would decide.
# alpha stays small because a large one makes the weights chaotic, in the literal version too.
SETTINGS = [
    {"eta": np.pi / 4},
    {"eta": np.pi, "alpha": 0},
    {"eta": np.pi, "alpha": 0.25, "warm_up": 0, "shuffle": False},
    {"eta": np.pi / 4, "lambda_": 1e-3, "max_iter": 3},
    {"eta": np.pi, "lambda_": 0.05},  # shrinks so hard that the tables must be rescaled
]


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize(("kernel", "tolerance"), [("gaussian", 1e-9), ("isolation", 1e-4)])
def test_scores_equal_the_literal_versions(kernel, tolerance, settings):
    X, Y, X_test, _ = generated(n=150)
    Y[:2] = [[0], [1]]
    model = OMKMC(kernel=kernel, t=20, epochs=3, warm_up=1, random_state=0).set_params(**settings)
    expected = literal_scores(model, X, Y, X_test)
    np.testing.assert_allclose(model.fit(X, Y).decision_function(X_test), expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize("n_labels", [1, 7, 8, 23, 55, 101])
@pytest.mark.parametrize("kernel", ["gaussian", "isolation"])
def test_any_number_of_labels_fits_the_vector_strips(kernel, n_labels):
    X, Y, X_test, _ = generated(n=40, q=n_labels)
    model = OMKMC(kernel=kernel, eta=np.pi, t=5, epochs=2, warm_up=1, random_state=0)
    expected = literal_scores(model, X, Y, X_test)
    np.testing.assert_allclose(model.fit(X, Y).decision_function(X_test), expected, atol=1e-4, rtol=0)


def test_the_narrowest_kernels_tiny_values_keep_their_precision():
    distances = np.linspace(0, 6, 200)[:, None]
    model = OMKMC(eta=1, epochs=1).fit([[0.0]], [[1, 0]])
    outputs = model.functions_.outputs(distances, memo=None)[:, :, 0]
    np.testing.assert_allclose(
        outputs, np.exp(-(distances**2) / (2 * 2.0 ** np.arange(5, -6, -1))), rtol=1e-11
    )
    assert not model.decision_function([[1e200]]).any()


@pytest.mark.parametrize(
    ("kernel", "one_kernel"),
    [("gaussian", {"min_sigma2": 1, "max_sigma2": 1}), ("isolation", {"min_psi": 16, "max_psi": 16})],
)
def test_one_kernel_without_shrinking_is_falt(kernel, one_kernel):
    split, common = generated(), {"kernel": kernel, "max_iter": 2, "random_state": 0}
    scores, _ = split.predict(OMKMC(lambda_=0, **one_kernel, **common))
    np.testing.assert_array_equal(scores, split.predict(FALT(sigma2=1, psi=16, **common)).scores)


@pytest.mark.parametrize("kernel", ["gaussian", "isolation"])
def test_partial_fit_goes_on_with_joint_passes(kernel):
    X, Y, X_test, _ = generated()
    common = {"kernel": kernel, "lambda_": 1e-3, "shuffle": False, "random_state": 0}
    stream = OMKMC(epochs=3, **common).fit(X, Y)
    assert stream.kernel_weights_ == pytest.approx(stream.kernel_weights_.mean())
    stream.partial_fit(X[:7], Y[:7]).partial_fit(X[7:], Y[7:])
    whole = OMKMC(epochs=4, **common).fit(X, Y)
    np.testing.assert_allclose(stream.kernel_weights_, whole.kernel_weights_)
    np.testing.assert_allclose(stream.decision_function(X_test), whole.decision_function(X_test), atol=1e-9)


@pytest.mark.parametrize(
    ("name", "algorithm", "eta", "expected", "tolerance"),
    [
        ("emotions", "omkmc-gk", 0.5, [0.191, 0.705, 0.715], 0.02),
        ("emotions", "omkmc-gk-ew", 0.5, [0.207, 0.710, 0.706], 0.02),
        ("yeast", "omkmc-gk", 0.5, [0.199, 0.689, 0.678], 0.005),
        ("yeast", "omkmc-gk-ew", 0.5, [0.222, 0.672, 0.658], 0.005),
        ("scene", "omkmc-gk", 0.125, [0.113, 0.774, 0.728], 0.01),
        ("scene", "omkmc-gk-ew", 0.125, [0.165, 0.697, 0.650], 0.01),
        ("enron", "omkmc-ik", 8, [0.067, 0.590, 0.548], 0.02),
        ("enron", "omkmc-ik-ew", 8, [0.076, 0.585, 0.541], 0.02),
    ],
)
def test_figures_are_near_those_of_an_independent_implementation(
    named_set, name, algorithm, eta, expected, tolerance
):
    split = given_split(named_set(name))
    model = ALGORITHMS.entry(algorithm).create(eta=eta, lambda_=0, random_state=0)
    measures = evaluate(split.Y_test, *split.predict(model))
    assert [measures["hamming_loss"], measures["f1"], measures["micro_f1"]] == pytest.approx(
        expected, abs=tolerance
    )


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"eta": 4, "lambda_": 0.25}, "eta times lambda"),
        ({"min_sigma2": 64}, "min_sigma2"),
        ({"max_psi": 4}, "min_psi"),
    ],
)
def test_contradictory_settings_are_refused(parameters, message):
    with pytest.raises(InputError, match=message):
        OMKMC(**parameters).check_parameters()


def test_a_table_too_large_for_the_machine_is_refused_at_once():
    X, Y, _, _ = generated()
    with pytest.raises(MemoryError, match="weight table"):
        OMKMC(kernel="isolation", t=10**12).fit(X, Y)
