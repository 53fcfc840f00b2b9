"""Small files that stand for kinds of misreading, each with its right result."""

import csv
import json
import shlex

import pytest

from tests.conftest import SHARED

LISTED = SHARED / "cases" / "files" / "expected.tsv"
CASES = (
    list(csv.DictReader(LISTED.read_text("utf-8").splitlines(), delimiter="\t")) if LISTED.exists() else []
)


@pytest.mark.parametrize("case", CASES, ids=[case["case"] for case in CASES])
def test_case(case, cli, monkeypatch):
    monkeypatch.chdir(LISTED.parent)
    is_refused = case["result"] == "refused" or case["case"] in (
        "mat-several-matrices-unchosen",
        "table-algorithms-as-rows",
    )
    result = cli(*shlex.split(case["arguments"]), status=2 * is_refused)
    found = {} if is_refused else json.loads(result.stdout)
    assert "give the answer away" not in result.stderr
    assert "--groups none" not in result.stderr
    if "rows" in found:
        found |= {
            "features": found["coded_features"],
            "positives": round(found["cardinality"] * found["rows"]),
        }
    elif found:
        ranks = found["average_ranks"]
        found = {"best": min(ranks, key=ranks.get), "datasets": len(found["datasets"])}
    if case["case"] == "column-dates":  # which are left out, with a notice
        found["features"] += 1
    for key in found.keys() & {"rows", "features", "labels", "positives", "best", "datasets"}:
        assert case[key] in ("", str(found[key])), key
    if is_refused or not case["says"].startswith("(") or case["case"].startswith(("column", "mat")):
        for words in case["says"].strip("()").split(" and "):
            assert words.lower() in result.stderr.lower()
