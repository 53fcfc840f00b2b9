"""Reading a user's table of results, and `mlbench compare`."""

import json
import re

import pandas as pd
import pytest

from mlbench.data.results_table import read_results
from mlbench.errors import InputError

PLAIN = "data,A,B\nyeast,0.812,0.790\nscene,0.500,1.000\n"
EXPECTED = pd.DataFrame({"A": [0.812, 0.5], "B": [0.79, 1.0]}, ["yeast", "scene"])


def each_figure(template):
    return re.sub(r"\d\.\d+", lambda figure: template.format(float(figure[0]), 100 * float(figure[0])), PLAIN)


FORMS = {
    "plain": PLAIN,
    "BOM, CRLF and tabs": "\ufeff" + PLAIN.replace("\n", "\r\n").replace(",", "\t"),
    "decimal commas": each_figure("{0:.3f} ± 0.01").replace(",", ";").replace(".", ","),
    "both decimal marks": PLAIN.replace("0.812", '"0,812"'),
    "percent": each_figure("{1:.1f}%"),
    "percent after the spread": each_figure("{1:.1f}±1.0%"),
    "percent in one cell": PLAIN.replace("0.812", "81.2 %"),
    "spread in ASCII": each_figure("{0}+/-0.01"),
    "spread in brackets": each_figure("{0} (0.01) ●"),
    "bold": each_figure("**{0}**"),
    "title and blank rows": "Table 2: results,,\n,,\n" + PLAIN + ",,\n",
    "blank corner": PLAIN.replace("data", ""),
    "R row names": PLAIN.replace("data,", ""),
    "row numbers": ",data,A,B\n0,yeast,0.812,0.79\n1,scene,0.5,1\n",
    "names last": "A,B,data\n0.812,0.79,yeast\n0.5,1,scene\n",
    "summary rows": PLAIN + "Average,0.656,0.895\nAvg. rank,1.5,1.5\nwin/tie/loss,1/0/1,-\n",
    "more summaries": PLAIN + "Mean rank (all),1.5,1.5\np-value,0.1,0.2\nW/T/L,1/0/1,-\n平均排名,1,2\n",
    "sizes": "data,#Labels,N,A,B,Words\nyeast,14,2417,0.812,0.79,103\nscene,6,2407,0.5,1,294\n",
    "long": "Model,AP,Data set\nA,0.812,yeast\nB,0.79,yeast\nA,0.5,scene\nB,1,scene\n",
    "long, other headings": "on,by,v\nyeast,A,0.812\nyeast,B,0.79\nscene,A,0.5\nscene,B,1\n",
    "folds": "data,Fold,A,B\nyeast,1,0.8,0.79\nyeast,2,0.824,0.79\nscene,1,0.5,1\n",
    "other columns": "data,A,A std,B,Mean,Remarks\nyeast,0.812,0.1,0.79,0.8,ok\nscene,0.5,0.1,1,0.75,\n",
}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return tmp_path / "t.csv"

    return save


@pytest.mark.parametrize("form", FORMS)
def test_forms_read_alike(saved, form):
    pd.testing.assert_frame_equal(read_results(saved(FORMS[form])), EXPECTED)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLAIN.replace("0.790", "#DIV/0!"), "line 2, column 'B': '#DIV/0!' is not a number"),
        (PLAIN.replace("0.790", "inf"), "line 2, column 'B': the value is infinite"),
        (PLAIN.replace("0.812,0.790", "81.2%,79"), "no % sign"),
        (PLAIN.replace("0.790", '"1,234"'), "decimals or thousands"),
        (PLAIN.replace("0.790", "0,790"), "line 2: the row has 4 cells"),
        (PLAIN.replace("scene", "yeast"), "line 3: the data set 'yeast' has a row already"),
        (PLAIN.replace("B", "A"), "more than one column"),
        (PLAIN.partition("\n")[2], "must name the algorithms"),
        ("Method,s1,s2\nA,0.8,0.7\nB,0.5,0.6\n", "give --transpose"),
        ("data,A,B\nyeast,0.8,\n", "Column 'B' has no figures"),
        ("data,A,B\n", "a row for each data set"),
    ],
)
def test_refusal_names_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read_results(saved(text))


def test_json(cli, saved):
    result = cli("compare", saved(PLAIN + "birds,0.1,0.2\nflags,–,0.3\n"), "--lower-is-better", "--json")
    figures = json.loads(result.stdout)
    assert figures["average_ranks"] == pytest.approx({"A": 4 / 3, "B": 5 / 3})
    assert (figures["friedman_chi2"], figures["friedman_f"]) == pytest.approx((1 / 3, 0.25))
    assert figures["left_out"] == ["flags"]
    assert "flags (no figure for A)" in result.stderr


@pytest.mark.parametrize(
    ("form", "start"), [("markdown", "# Rank"), ("latex", r"\documentclass"), ("html", "<!DOC")]
)
def test_formats(cli, saved, form, start):
    printed = cli("compare", saved(PLAIN), "--higher-is-better", "--alpha", "0.1", "--format", form).stdout
    assert printed.startswith(start)
    assert "CD = 1.163" in printed
    assert "figures/" not in printed


def test_out_writes_each_diagram(cli, saved, tmp_path):
    cli("compare", saved(PLAIN), "--higher-is-better", "--control", "b", "--out", "report")
    diagrams = {path.stem for path in (tmp_path / "report" / "figures").glob("*.pdf")}
    assert diagrams == {"nemenyi", "bonferroni-dunn", "wilcoxon-holm"}


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--higher-is-better --lower-is-better",
        "--lower-is-better --alpha 5",
        "--lower-is-better --control Z",
    ],
)
def test_wrong_call(cli, saved, options):
    assert cli("compare", saved(PLAIN), *options.split(), status=2).stderr.count("\n") == 1


def test_transposed(saved):
    turned = saved("Method,yeast,scene,Avg\nA,0.812,0.5,0.66\nB,0.79,1,0.9\n")
    pd.testing.assert_frame_equal(read_results(turned, transpose=True), EXPECTED)
    assert list(read_results(turned, transpose=False)) == ["yeast", "scene"]
    assert list(read_results(saved(PLAIN.replace("data", "Method")))) == ["A", "B"]
    with pytest.raises(InputError, match="--transpose"):
        read_results(saved(",emotions,birds\nA,0.1,0.2\nB,0.3,0.4\n"))


def test_long_form_with_several_measures_and_a_missing_fold(saved):
    rows = "y,A,1,.1,.5\ny,A,2,.3,.5\ny,B,1,.4,.5\ny,B,2,.6,.5\ns,A,1,.1,.5\ns,A,2,.1,.5\ns,B,1,.2,.5\n"
    path = saved("dataset,algorithm,fold,loss,f1\n" + rows)
    with pytest.raises(InputError, match="--measure one of loss, f1"):
        read_results(path)
    expected = pd.DataFrame({"A": [0.2, 0.1], "B": [0.5, None]}, ["y", "s"])
    pd.testing.assert_frame_equal(read_results(path, measure="Loss"), expected)


@pytest.mark.parametrize("gap", ["DNF", "OOM", "T/O", "timed out", "> 24h", "failed", "*"])
def test_gaps(saved, gap):
    assert read_results(saved(PLAIN + f"birds,{gap},0.3\n")).isna().to_numpy().sum() == 1


@pytest.mark.parametrize(
    ("last", "n_rows"), [("0.425,0.525,0.450", 4), ("2.25,1.75,2.00", 4), ("0.4,0.5,0.4", 5)]
)
def test_summary_under_an_unknown_name_shows_in_its_figures(saved, last, n_rows):
    text = f"data,A,B,C\na,.1,.2,.3\nb,.5,.9,.4\nc,.8,.6,.9\nd,.3,.4,.2\nOrtalama,{last}\n"
    assert len(read_results(saved(text))) == n_rows


def test_long_form_of_one_data_set(saved):
    frame = read_results(saved("dataset,method,fold,ap\ny,A,1,.1\ny,A,2,.3\ny,B,1,.4\ny,B,2,.6\n"))
    assert frame.to_dict("index") == {"y": pytest.approx({"A": 0.2, "B": 0.5})}


@pytest.mark.parametrize(
    "header", ["Strategy,a,b", "Name,1,2", ",0,1", "Run,Fold 1,Fold 2", "x,seed_7,seed_9"]
)
def test_folds_are_not_ranked(saved, header):
    path = saved(f"{header}\nalpha,0.1,0.2\nbeta,0.3,0.4\ngamma,0.5,0.7\n")
    with pytest.raises(InputError, match="--transpose"):
        read_results(path)
    assert list(read_results(path, transpose=True)) == ["alpha", "beta", "gamma"]


@pytest.mark.parametrize("transpose", [None, True])
def test_measures_of_both_directions_are_refused(saved, transpose):
    path = saved(",BR,CC\nAverage Precision,0.4,0.2\nRanking Loss,0.1,0.3\nMicro F1,0.5,0.7\n")
    with pytest.raises(InputError, match="'Average Precision' and 'Ranking Loss' are measures"):
        read_results(path, transpose=transpose)


def test_a_measure_is_no_summary(saved):
    path = saved(",BR,CC\nAverage Precision,0.4,0.2\nMicro F1,0.5,0.7\nAverage,0.45,0.45\n")
    assert list(read_results(path).index) == ["Average Precision", "Micro F1"]


@pytest.mark.parametrize(
    "header",
    [
        ",Micro F1,Micro F1,Micro F1,AUC,AUC,AUC\ndata set,A,B,C,A,B,C",
        "data set,Micro F1,,,AUC,,\n,A,B,C,A,B,C",
        ",Micro F1,,,AUC,,\ndata set,A,B,C,A,B,C",
        "measure,Micro F1,Micro F1,Micro F1,AUC,AUC,AUC\nmethod,A,B,C,A,B,C\ndata set,,,,,,",
    ],
)
def test_measures_above_algorithms(saved, header):
    path = saved(f"{header}\nd1,.1,.2,.3,.4,.5,.6\nd2,.6,.5,.4,.3,.2,.1\n")
    with pytest.raises(InputError, match="--measure one of Micro F1, AUC"):
        read_results(path)
    assert read_results(path, measure="auc").loc["d1"].to_dict() == {"A": 0.4, "B": 0.5, "C": 0.6}


def test_algorithms_above_measures(saved):
    path = saved(",A,,B,\ndata set,F1,AUC,F1,AUC\nd1,.1,.2,.3,.4\nd2,.6,.5,.4,.3\n")
    assert read_results(path, measure="auc").loc["d1"].to_dict() == {"A": 0.2, "B": 0.4}
