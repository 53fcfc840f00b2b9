"""The report of a paper's reproduction: claims first, then choices, provenance and results."""

from collections import Counter
from collections.abc import Sequence

from mlbench.analysis.claims import Verdict, decide
from mlbench.analysis.paper import Paper
from mlbench.experiment.experiment import Experiment
from mlbench.experiment.results import results_of, sweep_results
from mlbench.report.composition import result_blocks
from mlbench.report.document import Block, Bullets, Document, Heading, Paragraph
from mlbench.report.tables.context import cpu_table
from mlbench.report.tables.published import published_blocks
from mlbench.report.tables.table import Cell, Table
from mlbench.store.row import Row
from mlbench.words import listed


def verdicts(experiment: Experiment, rows: Sequence[Row]) -> list[Verdict]:
    parts = [results_of(comparison, rows) for comparison in experiment.comparisons]
    return [decide(claim, parts) for claim in (experiment.paper.claims if experiment.paper else ())]


def reproduction_report(
    experiment: Experiment, rows: Sequence[Row], claimed: Experiment | None = None, warning: str = ""
) -> Document:
    """`claimed` is the experiment without what a user added to it: claims are decided on that."""
    paper = experiment.paper or Paper("")
    parts = [results_of(comparison, rows) for comparison in experiment.comparisons]
    by_algorithm: dict[str, list[Row]] = {}
    for results in parts:
        for algorithm in results.algorithms:
            by_algorithm.setdefault(algorithm, []).extend(results.rows(algorithm=algorithm))
    for sweep in experiment.sweeps:
        swept = [row for surface in sweep_results(sweep, rows).surfaces for row in surface.results.rows()]
        by_algorithm.setdefault("Sweeps", []).extend(swept)
    choices: list[Block] = [Heading("Where we had to choose"), Bullets(paper.choices)]
    blocks: list[Block] = [
        *(Paragraph(text) for text in (warning, paper.citation) if text),
        *_claim_blocks(verdicts(claimed or experiment, rows)),
        *(choices if paper.choices else []),
        Heading("Versions and machine"),
        Bullets(_provenance(by_algorithm)),
        cpu_table(by_algorithm),
        Heading("Data" if parts and parts[0].title else "Results"),
        *result_blocks(
            parts,
            [sweep_results(sweep, rows) for sweep in experiment.sweeps],
            times=False,
            datasets_number=paper.datasets_table,
        ),
        *published_blocks(paper, parts),
    ]
    return Document(
        f"Not a reproduction: {experiment.title}" if warning else f"Reproduction of {experiment.title}",
        blocks,
    )


def _claim_blocks(found: Sequence[Verdict]) -> list[Block]:
    if not found:
        return []
    counts = Counter(verdict.status for verdict in found)
    tally = f"{counts['holds']} of {len(found)} hold, {counts['does not hold']} do not"
    tally += f", and {counts['not tested']} could not be tested." if counts["not tested"] else "."
    rows: list[list[str | Cell]] = [
        [str(n), each.claim, Cell(each.status, bold=True), each.evidence] for n, each in enumerate(found, 1)
    ]
    return [
        Heading("Claims"),
        Table("claims", "The paper's claims", tally, ["", "Claim", "Verdict", "Figures"], rows),
    ]


def _provenance(by_algorithm: dict[str, list[Row]]) -> list[str]:
    rows = [row for column in by_algorithm.values() for row in column]
    items = sorted({f"{row.versions}; {row.machine}." for row in rows if row.machine})
    reused = {name: {row.key for row in column if row.reused} for name, column in by_algorithm.items()}
    if any(reused.values()):
        counts = listed(f"{name} ({len(keys)})" for name, keys in reused.items() if keys)
        items.append(f"Rows reused from the results that ship with mlbench, not computed here: {counts}.")
    return items
