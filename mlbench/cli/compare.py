"""`mlbench compare`: rank tests and diagrams for a user's own table of results."""

import json
import logging
from pathlib import Path

import click

from mlbench.cli import options
from mlbench.errors import InputError

logger = logging.getLogger(__name__)


@click.command("compare")
@click.argument("table", type=click.Path(path_type=Path))
@click.option("--higher-is-better", is_flag=True, help="As for average precision or F1.")
@click.option("--lower-is-better", is_flag=True, help="As for a loss or an error.")
@click.option(
    "--transpose/--no-transpose",
    default=None,
    help="Whether the rows are the algorithms.",
)
@click.option("--measure", metavar="NAME", help="The one to read, where the table holds several.")
@click.option("--control", metavar="ALGORITHM", help="Also test this one against each of the others.")
@click.option("--alpha", type=float, default=0.05, show_default=True, help="The significance level.")
@options.rope
@options.form
@options.typesetting
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write the diagrams, the tables and a report in every format to this folder.",
)
@options.force
def command(
    table: Path,
    higher_is_better: bool,
    lower_is_better: bool,
    transpose: bool | None,
    measure: str | None,
    control: str | None,
    alpha: float,
    rope: float | None,
    form: str | None,
    page: str | None,
    figures: tuple[str, ...],
    as_json: bool,
    out: Path | None,
    force: bool,
) -> None:
    """Run the rank tests on a table of your own.

    TABLE is a CSV, TSV or Excel file with a row for each data set and a column for each algorithm, or with a
    row for each result: data set, algorithm, perhaps fold, and figure. Cells may read 0.812, 0,812, 81.2%,
    0.812±0.01 or DNF.
    """
    if higher_is_better == lower_is_better:
        raise InputError("Give either --higher-is-better or --lower-is-better.")

    from mlbench.data.results_table import read_results
    from mlbench.report.document import Document
    from mlbench.report.ranks import compare
    from mlbench.report.render import for_stdout, write_document

    results = read_results(table, transpose=transpose, measure=measure)
    comparison = compare(results, higher_is_better=higher_is_better, control=control, alpha=alpha, rope=rope)
    title = f"Rank tests of {table.name} ({'higher' if higher_is_better else 'lower'} is better)"
    document = Document(title, comparison.blocks())
    if out:
        write_document(document, out, page, figures, options.writer(force))
    if as_json:
        click.echo(json.dumps(comparison.as_dict(), indent=2, ensure_ascii=False, allow_nan=False))
        for warning in comparison.warnings:
            logger.warning(warning)
    else:
        click.echo(for_stdout(document, form, page), nl=False)
    if out:
        logger.info("Wrote the report to %s.", out)
    elif document.figures and not as_json:
        logger.info("Give --out DIR for the diagrams as PDF, SVG and PNG.")
