import numpy as np
import pytest

from mlbench.data import load
from tests.data.samples import ARFF, assert_holds, refusal, xml


def arff(attributes, rows, count=-1):
    header = "".join(f"@attribute {attribute}\n" for attribute in attributes)
    return f"@relation 'r: -C {count}'\n{header}@data\n{rows}"


FORMS = {
    "plain": ARFF,
    "BOM and CRLF": "\ufeff" + ARFF.replace("\n", "\r\n"),
    "CR": ARFF.replace("\n", "\r"),
    "upper case": ARFF.upper(),
    "tabs in the header": ARFF.replace("@attribute ", "@attribute\t").replace(" numeric", "\tREAL"),
    "no space before levels": ARFF.replace(" {", "{"),
    "comments and blank lines": "% it's a title\n" + ARFF.replace("\n", " % it's 5%\n\n"),
    "spaces after commas": ARFF.replace(",", " , "),
    "tabs between values": ARFF.replace("{0,1}", "numeric").replace(",", "\t"),
    "quoted values": ARFF.replace("1.5,0,-2,1,0", "'1.5',0,-2,\"1\",'0'"),
    "integer columns keep fractions": ARFF.replace("numeric", "integer"),
    "labels declared 1,0": ARFF.replace("{0,1}", "{1,0}"),
    "sparse among dense": ARFF.replace("4,0,0,1,1", "{ 0 4, 4 1,3 1 }").replace(
        "0,7,0.5,0,0", "{1 '7',2 0.5}"
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_read_alike(saved, form):
    assert_holds(load(saved("d.arff", FORMS[form])))


def test_omitted_nominal_is_the_first_level_and_empty_rows_are_kept(saved):
    text = arff(["f {x,y}", "g {YES,NO}", "h {u,v,w}", "l {1,0}"], "{0 y,1 NO,2 w,3 0}\n{}\n{ }\n")
    assert_holds(
        load(saved("d.arff", text)), [[1, 0, 0, 0, 1], [0, 1, 1, 0, 0], [0, 1, 1, 0, 0]], [[0], [1], [1]]
    )


def test_missing_values_stay_missing_in_every_coded_column(saved):
    dataset = load(
        saved("d.arff", arff(["a real", "b {n,y}", "c {u,'v, 5%',w}", "l {0,1}"], "?,?,?,1\n1,y,'v, 5%',0"))
    )
    assert_holds(dataset, [[np.nan] * 5, [1, 1, 0, 1, 0]], [[1], [0]])
    assert dataset.feature_names == ("a", "b", "c=u", "c=v, 5%", "c=w")
    assert (dataset.declared_features, dataset.declared_missing) == (3, 3)


def test_text_and_identifiers_are_dropped_with_a_notice(saved, caplog):
    caplog.set_level("INFO")
    keys = [f"k{row}" for row in range(12)]
    rows = "".join(f"{key},'it\\'s, {key}',{row},{row % 2}\n" for row, key in enumerate(keys))
    dataset = load(
        saved("d.arff", arff([f"key {{{','.join(keys)}}}", "body string", "a real", "l {0,1}"], rows))
    )
    assert dataset.feature_names == ("a",)
    assert "'key' is an identifier" in caplog.text
    assert "'body' is free text" in caplog.text


def test_escaped_quote_matches_the_xml(saved):
    saved("birds.xml", xml("Swainson's Thrush"))
    dataset = load(saved("birds-test.arff", arff([r"'Swainson\'s Thrush' {0,1}", "a real"], "1,5\n")))
    assert dataset.label_names == ("Swainson's Thrush",)


def test_xml_outranks_the_meka_count_and_may_nest(saved):
    saved("d.xml", '<labels><label name="q"><label name="p"/></label></labels>')
    assert_holds(load(saved("d.arff", ARFF.replace("-C -2", "-C 1"))))


def test_xml_of_another_set_is_not_used(saved):
    saved("d.xml", xml("a"))
    assert_holds(load(saved("data.arff", ARFF)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (xml("p", "absent"), "no column 'absent'"),
        (xml(), "no <label"),
        ("<labels><label/></labels>", "has no name"),
        ("<labels>\n<label name='p'>", "d.xml, line 2"),
        (f"<?xml version='1.0' encoding='GBK'?>{xml('标签')}".encode("gbk"), "UTF-8"),
    ],
)
def test_bad_xml(saved, content, cause):
    saved("d.xml", content)
    assert cause in refusal(saved("d.arff", ARFF))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("4,0,0,1", "has 4 values, but 5"),
        ("4,0,0,1,1,1", "has 6 values"),
        ("4,zero,0,1,1", "'zero' in column 'b' is not a number"),
        ("4,,0,1,1", "column 'b' is not a number"),
        ("4,0,0,2,1", "'2' is not a declared level of column 'p'"),
        ("4,-inf,0,1,1", "column 'b': the value is infinite"),
        ("4,1e999,0,1,1", "infinite"),
        ("4,'0,0,1,1", "quotes"),
        ("{0 4,5 1}", "index 5 is past"),
        ("{0 '4',5 1}", "quotes"),
        ("{0 4,0 1}", "twice"),
        ("{-1 4}", "sparse row"),
        ("{0 4,3", "sparse row"),
        ("{0 4},{two}", "sparse row"),
    ],
)
def test_bad_row_is_named(saved, row, cause):
    message = refusal(saved("d.arff", ARFF.replace("4,0,0,1,1", row)))
    assert "d.arff, line 10" in message
    assert cause in message


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("b numeric", "a numeric", "line 3: attribute 'a' is declared twice"),
        ("b numeric", "b relational", "line 3: attribute 'b' has the type"),
        ("@data\n", "", "line 7: expected"),
        (": -C -2", "", "--labels"),
        ("-C -2", "-C 2", "line 8, column 'a': a label must be 0/1, -1/+1 or no/yes, not 1.5"),
        (ARFF.partition("@data\n")[2], "", "no rows"),
    ],
)
def test_bad_header_is_named(saved, old, new, cause):
    assert cause in refusal(saved("d.arff", ARFF.replace(old, new)))


@pytest.mark.parametrize("ending", [",", ", {0.5}"])
def test_endings_of_moa_and_weka(saved, ending):
    header, rows = ARFF.split("@data\n")
    assert_holds(load(saved("d.arff", f"{header}@data\n{rows.replace(chr(10), ending + chr(10))}")))


@pytest.mark.parametrize(
    ("declared", "cells", "names"),
    [
        ("a/b,c", ["a/b", "c@a"], ("a", "a/b", "c")),
        ("root/a, a/b, root/c", ["b", "c@a"], ("a", "b", "c")),
    ],
)
def test_hierarchy_gives_each_row_its_ancestors(saved, declared, cells, names):
    text = f"@relation r\n@attribute class hierarchical {declared}\n@attribute x real\n@data\n"
    dataset = load(saved("d.arff", f"{text}{cells[0]},1\n{cells[1]},2\n"))
    assert_holds(dataset, [[1], [2]], [[1, 1, 0], [1, 0, 1]])
    assert dataset.label_names == names
    assert "line 5, column 'class': 'z' is not" in refusal(saved("d.arff", f"{text}z,1\n"))
