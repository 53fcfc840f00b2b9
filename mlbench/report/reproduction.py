"""The report of a paper's reproduction. It answers three questions apart, and never sums its verdicts.

Does the method reach its published figures? Do its baselines? Do the conclusions follow?
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from mlbench.grouping import grouped
from mlbench.measures import find_measure
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.claims import FAILS, HOLDS, IN_PART, NOT_TESTED, Verdict
from mlbench.report.analysis.published import NEAR, Published
from mlbench.report.analysis.results import Results
from mlbench.report.analysis.sweeps import SweepResults
from mlbench.report.composition import result_blocks
from mlbench.report.document import Block, Bullets, Document, Heading, Paragraph
from mlbench.report.figures.agreement import published_figure, records_figure
from mlbench.report.paper.manuscript import manuscript
from mlbench.report.tables.context import CHOSEN, cpu_table
from mlbench.report.tables.published import agreement_table, side_by_side_table, standings_table
from mlbench.report.tables.table import Cell, Table
from mlbench.spec.paper import Paper
from mlbench.words import listed

_QUESTIONS = (
    "Does the method reach its published figures?",
    "Do its baselines?",
    "Do the conclusions follow when everything is rerun?",
)
_NO_FIGURES = "There are no published figures to set ours beside."
_PLAIN_METHODS = ("ridge", "kernel-ridge")
_EXPLAINED = "average_precision"
_LEADS = {HOLDS: "Confirmed", IN_PART: "Confirmed in part", FAILS: "Not confirmed"}


@dataclass(frozen=True)
class Outcome:
    """What a reproduction found. `cautions` say how it falls short of the paper's whole experiment."""

    title: str
    paper: Paper
    parts: Sequence[Results]
    sweeps: Sequence[SweepResults]
    verdicts: Sequence[Verdict]
    cautions: Sequence[str] = ()


def reproduction_report(outcome: Outcome) -> Document:
    paper, parts = outcome.paper, outcome.parts
    published = Published.of(paper, parts) if paper.published else None
    published = published if published and published.differences.notna().any(axis=None) else None
    answers = (_on_method(published, paper), _on_baselines(published, paper), _on_claims(outcome, published))
    plain = list(_on_plain_methods(parts))
    opening: list[Block] = [
        *(Paragraph(text) for text in (*outcome.cautions, paper.citation, paper.preface) if text),
        Bullets([f"{question} {answer}" for question, answer in zip(_QUESTIONS, answers, strict=True)]),
        *([Paragraph(" ".join(["Plain methods run outside the ranking.", *plain]))] if plain else []),
        *_picture(outcome, published),
    ]
    results = result_blocks(parts, outcome.sweeps, times=False, datasets_number=paper.datasets_table)
    blocks = [
        *opening,
        Heading(f"1. {_QUESTIONS[0]}"),
        *_agreement(published, published.methods if published else [], paper, "published-method"),
        Heading(f"2. {_QUESTIONS[1]}"),
        *_agreement(published, published.baselines if published else [], paper, "published-summary"),
        Heading(f"3. {_QUESTIONS[2]}"),
        *([standings_table(published)] if published and _can_rank(published) else []),
        _claims_table(outcome) if outcome.verdicts else Paragraph(answers[2]),
        *_listing("Where we had to choose", paper.choices),
        *_listing("What was revised", paper.revisions),
        Heading("Setup and data" if parts and parts[0].title else "Setup, data and results"),
        *_without_repeats(results),
        *(_side_by_side(published) if published else []),
        *_provenance(outcome),
    ]
    return Document(outcome.title, blocks, len(opening), partial(manuscript, parts, outcome.sweeps, None))


def _on_method(published: Published | None, paper: Paper) -> str:
    if not published or not published.methods:
        return "No result is there yet." if paper.published and not published else _NO_FIGURES
    return _near(published, published.methods)


def _on_baselines(published: Published | None, paper: Paper) -> str:
    if not published:
        return "No result is there yet." if paper.published else "There are none for them either."
    labels = published.rivals(published.methods[0]) if published.methods else published.baselines
    if not labels:
        return _NO_FIGURES
    return _near(published, sorted(labels, key=lambda label: -published.near(label)[0]))


def _on_claims(outcome: Outcome, published: Published | None) -> str:
    if not outcome.verdicts:
        return "The experiment file lists no claims."
    tested = [each for each in outcome.verdicts if each.status != NOT_TESTED]
    if not tested:
        return "No claim can be tested yet."
    sentences = list(_on_standings(published)) if published and _can_rank(published) else []
    sentences += _on_gists([each for each in tested if each.gist])
    return " ".join(sentences or ["The table of claims has a verdict on each."])


def _on_standings(published: Published) -> Iterator[str]:
    def best(method: str, own: bool, rerun: bool) -> int:
        return published.standing(method, own=own, rerun_rivals=rerun).best_ranks

    counted = f"{best(published.methods[0], False, False)} of {len(published.measures)} measures"
    n_datasets = len(published.complete().unique("dataset"))
    yield f"In the paper, on these {n_datasets} data sets, the method has the best average rank on {counted}."
    for method in published.methods:
        yield (
            f"Here {method} has it on {best(method, True, False)} against the published rivals, "
            f"and on {best(method, True, True)} against the rerun ones."
        )


def _on_gists(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """A claim whose verdicts differ between comparisons is confirmed in part."""
    statuses = {
        gist: {each.status for each in its} for gist, its in grouped(verdicts, lambda each: each.gist).items()
    }
    by_status = grouped(statuses, lambda gist: min(statuses[gist]) if len(statuses[gist]) == 1 else IN_PART)
    yield from (
        f"{lead}: {'; '.join(by_status[status])}." for status, lead in _LEADS.items() if status in by_status
    )


def _on_plain_methods(parts: Sequence[Results]) -> Iterator[str]:
    for results in filter(analysis.has_records, parts):
        methods = analysis.methods([results])
        plain = (rival for rival in analysis.rivals(results) if methods.get(rival) in _PLAIN_METHODS)
        records = {rival: analysis.record(results, rival, results.style.measures) for rival in plain}
        clauses = (
            f"better than {rival} in {wins} of {wins + ties + losses} cells and worse in {losses}"
            for rival, (wins, ties, losses) in records.items()
        )
        if records:
            yield f"{results.style.control} is significantly {'; '.join(clauses)}."


def _picture(outcome: Outcome, published: Published | None) -> list[Block]:
    if published:
        return [published_figure(published)]
    claimed = {each.comparison for each in outcome.verdicts}
    tested = [each for each in outcome.parts if each.title in claimed and analysis.has_records(each)]
    # A comparison of two is a side question where there are larger ones.
    chosen = [each for each in tested if len(each.algorithms) > 2] or tested
    return [records_figure(chosen)] if chosen else []


def _agreement(published: Published | None, labels: Sequence[str], paper: Paper, name: str) -> list[Block]:
    if not published or not labels:
        return [Paragraph(_on_method(None, paper) if not published else _NO_FIGURES)]
    items = []
    for label in labels if _EXPLAINED in published.measures else ():
        column = published.differences.loc[_EXPLAINED][label]
        if len(far := column[column.abs() > NEAR]):
            where = listed(f"{dataset} ({difference:+.3f})" for dataset, difference in far.items())
            items.append(f"{label}, on {where}. {paper.differences.get(label, 'The cause is not known.')}")
    lead = f"{find_measure(_EXPLAINED).title} is more than {NEAR} from the published figure for:"
    table = agreement_table(published, labels, name)
    return [table, Paragraph(lead), Bullets(items)] if items else [table]


def _claims_table(outcome: Outcome) -> Table:
    bases = outcome.paper.rests_on
    by_claim = grouped(outcome.verdicts, lambda each: (each.number, each.claim))
    rows: list[list[str | Cell]] = [
        [
            each.number,
            "" if position else each.claim,
            each.subject,
            Cell(each.status, bold=True),
            each.evidence,
            bases if isinstance(bases, str) else bases.get(each.subject, ""),
        ]
        for verdicts in by_claim.values()
        for position, each in enumerate(verdicts)
    ]
    table = Table(
        "claims",
        "The paper's claims",
        "One holds in part if it holds for some of the measures, rivals or data sets that it names.",
        ["", "Claim", "For", "Verdict", "Figures", "Rests on"],
        rows,
    )
    if len(by_claim) == len(outcome.verdicts):
        table = table.without("For")
    return table if bases else table.without("Rests on")


def _side_by_side(published: Published) -> list[Block]:
    tables = (side_by_side_table(published, measure) for measure in published.measures)
    return [Heading("Beside the published figures"), *tables]


def _listing(title: str, items: Sequence[str]) -> list[Block]:
    return [Heading(title), Bullets(items)] if items else []


def _without_repeats(blocks: Sequence[Block]) -> Iterator[Block]:
    """What a search chose is shown once, though its algorithm is in several comparisons."""
    seen = []
    for block in blocks:
        if isinstance(block, Table) and block.title.startswith(CHOSEN):
            if replace(block, name="") in seen:
                continue
            seen.append(replace(block, name=""))
        yield block


def _provenance(outcome: Outcome) -> list[Block]:
    by_algorithm = analysis.rows_by_algorithm(outcome.parts)
    for surface in (surface for sweep in outcome.sweeps for surface in sweep.surfaces):
        by_algorithm.setdefault("Sweeps", []).extend(surface.results.rows())
    rows = [row for column in by_algorithm.values() for row in column]
    items = sorted({f"{row.origin.versions}; {row.origin.hardware}." for row in rows if row.origin.hardware})
    reused = {name: {row.key for row in column if row.origin.reused} for name, column in by_algorithm.items()}
    if any(reused.values()):
        counts = listed(f"{name} ({len(keys)})" for name, keys in reused.items() if keys)
        items.append(f"Rows reused from the results that ship with mlbench, not computed here: {counts}.")
    return [Heading("Versions, machines and CPU time"), Bullets(items), cpu_table(by_algorithm)]


def _near(published: Published, labels: Sequence[str]) -> str:
    first, *others = labels
    text = "{} is within {} of the paper in {} of {} cells".format(first, NEAR, *published.near(first))
    return (
        "; ".join([text, *("{} in {} of {}".format(label, *published.near(label)) for label in others)]) + "."
    )


def _can_rank(published: Published) -> bool:
    return bool(published.methods) and len(published.complete().unique("dataset")) > 1
