import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.decomposition import PCA

from mlbench.algorithms.neighbours.mlnb import ALGORITHMS, MLNB, Fitness
from mlbench.measures import evaluate
from tests.algorithms.splits import assert_matches_authors_rows, authors_scores, generated, given_split

VARIANTS = {algorithm.name: algorithm for algorithm in ALGORITHMS}


@pytest.mark.parametrize("name", ["mlnb-basic", "mlnb-pca"])
def test_scores_and_figures_match_the_authors(shared, named_set, name):
    scores, _ = given_split(named_set("emotions")).predict(VARIANTS[name].create())
    np.testing.assert_allclose(scores, authors_scores(shared, name), atol=1e-6, rtol=0)
    assert_matches_authors_rows(shared, named_set, VARIANTS[name], n_rows=3)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mlnb-basic", [0.301059, 0.362050, 7.467830, 0.257509, 0.661919]),
        ("mlnb-pca", [0.214987, 0.249727, 6.672846, 0.183453, 0.742392]),
    ],
)
def test_yeast_figures(named_set, name, expected):
    assert given_split(named_set("yeast")).figures(VARIANTS[name].create()) == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize(
    ("name", "means", "spreads"),
    [("emotions", [0.227, 0.775], [0.011, 0.008]), ("yeast", [0.209, 0.747], [0.002, 0.002])],
)
def test_searches_land_within_the_reference_spread(named_set, name, means, spreads):
    split = given_split(named_set(name))
    figures = np.mean([split.figures(MLNB(random_state=seed)) for seed in range(10)], axis=0)
    assert (np.abs(figures[[0, 4]] - means) <= spreads).all(), figures


def test_fitness_matches_the_authors(named_set):
    X, Y, X_test, _ = given_split(named_set("emotions"))
    # Their program takes the components from the test rows too.
    fitness = Fitness(PCA(22, svd_solver="full").fit(np.vstack([X, X_test])).transform(X), Y, 1)
    masks = np.array([np.arange(22) >= 0, np.arange(22) % 2 == 0])
    assert fitness(masks) == pytest.approx([0.2095204772, 0.2462740385], abs=1e-10)


def test_fitness_equals_refitting_on_each_block_even_where_scores_round_to_ties():
    X, Y, _, _ = generated(n=323, d=30, q=5)
    X[:, :20] += 0.7 * Y[:, [0]] + 0.7 * Y[:, [1]] * (np.arange(20) % 2)
    Y[:, 2], Y[:, 3], Y[:, 4] = Y[:, 0], 0, 0
    Y[::9, 2], Y[7, 3] = 0, 1
    fitness, random = Fitness(X, Y, 1), np.random.default_rng(0)
    blocks = np.split(np.arange(323), np.arange(1, 10) * 32)

    def literal(mask):
        losses = []
        for block in blocks:
            model = MLNB(pca=False, genetic=False).fit(
                np.delete(X, block, 0)[:, mask], np.delete(Y, block, 0)
            )
            measures = evaluate(Y[block], *model.predict_with_scores(X[block][:, mask]), convention="zhang")
            losses += [measures["hamming_loss"], measures["ranking_loss"]]
        return np.mean(losses)

    for _ in range(2):
        masks = random.random((3, 30)) < 0.8
        assert fitness(masks) == pytest.approx([literal(mask) for mask in masks], abs=1e-12)


def test_guards_for_rare_labels_and_constant_features():
    x = np.array([0.0, 1, 2, 5, 5])
    X, Y = np.c_[x, np.full(5, 0.1)], np.c_[[1, 0, 0, 0, 0], [0, 0, 0, 1, 1], [0] * 5, [1] * 5]
    scores = MLNB(pca=False, genetic=False).fit(X, Y).decision_function([[1.5, 9]])

    def score(odds, mean, negatives):
        present, absent = stats.norm(mean, x.std(ddof=1)), stats.norm(negatives.mean(), negatives.std(ddof=1))
        return expit(np.log(odds) + present.logpdf(1.5) - absent.logpdf(1.5))

    assert scores[0] == pytest.approx([score(2 / 5, 0, x[1:]), score(3 / 4, 5, x[:3]), 1 / 7, 6 / 7])


def test_components_beyond_the_rank_say_nothing():
    split = generated(n=12, d=40)
    all_components, eleven = (split.predict(MLNB(ratio=ratio, genetic=False)).scores for ratio in (1, 0.27))
    np.testing.assert_allclose(all_components, eleven, atol=1e-9)
