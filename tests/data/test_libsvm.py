import pytest

from mlbench.data import load
from tests.data.samples import LIBSVM, X, Y, assert_holds, refusal

FORMS = {
    "plain": LIBSVM,
    "BOM, CRLF, comments and blank rows": "\ufeff# title\r\n" + LIBSVM.replace("\n", " # note\r\n\r\n"),
    "labels from 1, features from 0": "1 0:1.5 2:-2\n2 1:0.25 2:3\n1, 2 0:4\n1:7 2:0.5\n",
    "sizes first": "4 3 2\n0 0:1.5 2:-2\n1 1:0.25 2:3\n0,1 0:4\n 1:7 2:0.5\n",
}


@pytest.mark.parametrize("name", ["d.svm", "d.txt"])
@pytest.mark.parametrize("form", FORMS)
def test_forms_read_alike(saved, form, name):
    assert_holds(load(saved(name, FORMS[form])))


def test_parts_share_their_width_and_numbering(saved):
    dataset = load(saved("train.svm", "1 1:1\n"), test=saved("test.svm", "0,2 3:1\n"))
    assert_holds(dataset, [[1, 0, 0], [0, 0, 1]], [[0, 1, 0], [1, 0, 1]])


def test_a_label_choice_meant_for_another_file_is_ignored(saved):
    assert_holds(load(saved("d.svm", LIBSVM), 1), X, Y)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("-1 1:4", "label numbers"),
        ("0 1:four", "'1:four'"),
        ("0 1:4,5", "'1:4,5'"),
        ("0 -1:4", "'-1:4'"),
        ("0 1:4 1:5", "twice"),
        ("0 1:inf", "infinite"),
    ],
)
def test_bad_row_is_named(saved, row, cause):
    message = refusal(saved("d.svm", LIBSVM.replace("0,1 1:4", row)))
    assert "d.svm, line 3" in message
    assert cause in message


def test_cut_off_file_with_sizes(saved):
    assert "declares 5 rows, but has 4" in refusal(saved("d.svm", "5 4 2\n" + LIBSVM))


def test_header_is_held_to(saved):
    assert_holds(load(saved("d.svm", "4 3 2\n" + LIBSVM)))
    assert "line 2: index 3 is past the 2 features" in refusal(saved("d.svm", "4 2 2\n" + LIBSVM))
    assert "line 3: index 1 is past the 1 labels" in refusal(saved("d.svm", "4 3 1\n" + LIBSVM))
