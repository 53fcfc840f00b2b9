"""Grading a paper's claims by the rows."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from mlbench.errors import InputError, match_name
from mlbench.report.analysis.checks import CHECKS, Finding, NotTested
from mlbench.report.analysis.results import Results
from mlbench.spec.paper import Claim, Paper
from mlbench.words import listed

HOLDS, IN_PART, FAILS, NOT_TESTED = "holds", "holds in part", "does not hold", "not tested"
# The keys of a claim that are no arguments of its check.
_OWN_KEYS = ("comparison", "may_lack", "subject", "number", "gist")


@dataclass(frozen=True)
class Verdict:
    """One claim, judged in one comparison, which is named by its title."""

    claim: str
    status: str
    evidence: str
    number: str = ""
    gist: str = ""
    comparison: str = ""
    subject: str = ""


def verdicts(paper: Paper, parts: Sequence[Results]) -> list[Verdict]:
    """A claim is judged in each comparison that it names, or else in the first."""
    return [
        decide(claim, results, number)
        for number, claim in enumerate(paper.claims, 1)
        for results in _comparisons(claim, parts)
    ]


def decide(claim: Claim, results: Results, number: int = 1) -> Verdict:
    """A claim is about its `subject`, or else the control, and is tested only if the results are complete.

    A data set under `may_lack` is left out, and named, if it has not been run at all.
    """
    given = claim.arguments
    if "subject" in given:
        results = results.with_control(match_name(str(given["subject"]), results.algorithms, "subject"))
    check = _bound(claim, results)
    lacking = [name for name in _listed(given.get("may_lack", ())) if not results.rows(name)]
    unfinished = [
        name for (name, _), entry in results.entries.items() if entry.problem and name not in lacking
    ]
    finished = [name for name in results.datasets if name not in (*lacking, *unfinished)]
    if unfinished or not finished:
        status = NOT_TESTED
        evidence = (
            f"Results are missing for {listed(unfinished or lacking)}.{_so_far(check, results, finished)}"
        )
    else:
        status, evidence = _graded(claim, check, results.only(datasets=finished))
        evidence += f" Without {listed(lacking)}, which was not run." if lacking else ""
    named = (str(given.get("number", number)), str(given.get("gist", "")))
    return Verdict(claim.text, status, evidence, *named, results.title, results.style.control or "")


def excused(paper: Paper) -> set[str]:
    """The data sets without which a reproduction is still whole."""
    return {name for claim in paper.claims for name in _listed(claim.arguments.get("may_lack", ()))}


def _comparisons(claim: Claim, parts: Sequence[Results]) -> Iterator[Results]:
    by_title = {results.title: results for results in parts}
    if not parts:
        raise InputError(f"The claim {claim.text!r} has no comparison to be judged in.")
    for title in _listed(claim.arguments.get("comparison", parts[0].title)):
        yield by_title[match_name(title, by_title, "comparison")]


def _bound(claim: Claim, results: Results) -> Callable[[Results], Finding]:
    check = CHECKS[match_name(claim.check, CHECKS, "check")]
    arguments: Mapping[str, Any] = {
        key: value for key, value in claim.arguments.items() if key not in _OWN_KEYS
    }
    try:
        inspect.signature(check).bind(results, **arguments)
    except TypeError as error:
        raise InputError(f"The claim {claim.text!r}: {claim.check}: {error}.") from None
    return partial(check, **arguments)


def _graded(claim: Claim, check: Callable[[Results], Finding], results: Results) -> tuple[str, str]:
    try:
        finding = check(results)
    except NotTested as reason:
        return NOT_TESTED, str(reason)
    except KeyError as error:
        raise InputError(f"The claim {claim.text!r} names {error}, which its comparison lacks.") from None
    except (TypeError, AttributeError, IndexError) as error:
        raise InputError(f"The claim {claim.text!r} has an argument of the wrong form: {error}.") from None
    if not finding.parts:
        raise InputError(f"The claim {claim.text!r} names nothing to check.")
    return HOLDS if all(finding.parts) else IN_PART if any(finding.parts) else FAILS, finding.evidence


def _so_far(check: Callable[[Results], Finding], results: Results, finished: Sequence[str]) -> str:
    """The figures on the finished data sets, if those are enough to give any."""
    if len(finished) < 2:
        return ""
    try:
        return f" So far, on {len(finished)} data sets: {check(results.only(datasets=finished)).evidence}"
    except (NotTested, KeyError, TypeError, AttributeError, IndexError):
        return ""


def _listed(value: Any) -> list[str]:
    return list(map(str, value)) if isinstance(value, list | tuple) else [str(value)]
