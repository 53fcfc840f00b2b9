import pytest
from sklearn.ensemble import ExtraTreesClassifier

from mlbench.errors import InputError
from mlbench.experiment.method import Method
from mlbench.model.estimators import check, create
from mlbench.spec.notation import format_value, parse_value


@pytest.mark.parametrize(
    ("text", "label", "parameters"),
    [
        ("ML_kNN", "ml-knn", {}),
        (" ml-knn[ K = 5, s=1, ] ", "ml-knn[k=5,s=1]", {"k": 5, "s": 1}),
        ("No correlation=LSFFSL[alpha=0,Lambda=2^-6]", "No correlation", {"alpha": 0, "lambda_": 2**-6}),
        ("H=homer[tree=[[0,1],[2,3]],k=2]", "H", {"tree": [[0, 1], [2, 3]], "k": 2}),
        ("k=5=ml-knn[k=5]", "k=5", {"k": 5}),
        ("Mine [v2]=llsf[preprocess=unit+bias]", "Mine [v2]", {"preprocess": "unit+bias"}),
        (
            "sklearn.neural_network:MLPClassifier[hidden_layer_sizes=(8,4)]",
            "MLPClassifier[hidden_layer_sizes=(8, 4)]",
            {"hidden_layer_sizes": (8, 4)},
        ),
    ],
)
def test_spellings(text, label, parameters):
    method = Method.parse(text)
    assert (method.label, method.parameters) == (label, parameters)
    check(method)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lsfsl", "Did you mean lsffsl"),
        ("ml-knn[kk=1]", "Unknown parameter of ML-kNN"),
        ("ml-knn[k=0]", "k must be a whole number from 1"),
        ("ml-knn[k=five]", "k must be"),
        ("ml-knn[s=0,5]", "Decimals take a point"),
        ("ml-knn[k=1,K=2]", "twice"),
        ("ml-knn[k=1", "Cannot read"),
        ("ml-knn[s=10^9999]", "out of range"),
        ("br[base=forest,C=1]", "no parameter C"),
        ("br[base=oak]", "base must be"),
        ("absent.py:Mine", "no such file"),
        ("absent.py", "Name the class"),
        ("no_such_module:Mine", "no module"),
        ("sklearn.ensemble:RandomForest", "Did you mean RandomForest"),
        ("sklearn.preprocessing:StandardScaler", "needs the methods"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(InputError, match=message):
        check(Method.parse(text))


@pytest.mark.parametrize("value", [2**-10, 0.125, 1e-8, 3, -2.5, True, None, "relu", (8, 4)])
def test_a_printed_value_reads_back(value):
    assert parse_value(format_value(value)) == value


def test_any_classifier_serves_as_a_base():
    base = create(Method.parse("br[base=sklearn.ensemble:ExtraTreesClassifier,base__n_estimators=7]")).base
    assert isinstance(base, ExtraTreesClassifier)
    assert base.n_estimators == 7


def test_a_users_own_seed_is_kept():
    assert create(Method.parse("lsffsl"), seed=5).random_state == 5
    assert create(Method.parse("lsffsl[random_state=1]"), seed=5).random_state == 1
