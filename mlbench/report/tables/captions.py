"""The sentence after a table's title, which says what a cell holds and what its marks mean."""

from collections.abc import Sequence

from mlbench.grouping import grouped
from mlbench.measures import find_measure, follows_convention, in_words
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.results import Results
from mlbench.store.row import Row
from mlbench.words import listed

PAIRED_TESTS = {"t": "paired t-test", "corrected-t": "Nadeau-Bengio t-test"}
_SCALINGS = {"none": "not scaled", "minmax": "min-max scaled", "standard": "standardised"}


def with_arrow(measure: str) -> str:
    return f"{find_measure(measure).title} {'↑' if find_measure(measure).higher_is_better else '↓'}"


def caption(results: Results) -> str:
    style, test = results.style, analysis.paired_test(results)
    text = cell_content(results)
    if len(results.algorithms) < 2:
        return f"{text}."
    is_tied = style.bold == "tied" and test
    text += " (rank)" if style.ranks else ""
    text += ", in bold if not significantly worse than the best" if is_tied else ", the best in bold"
    text += f"; ●/○: {style.control} is significantly better/worse" if style.control and test else ""
    return f"{text} ({named_test(results)})." if test and (is_tied or style.control) else f"{text}."


def cell_content(results: Results) -> str:
    protocol = results.protocol
    unit = "training orders" if protocol.is_given else "folds" if protocol.folds > 1 else "splits"
    return mean_over(results, f"{protocol.n_splits} {unit}" if protocol.n_splits > 1 else "one split")


def mean_over(results: Results, splits: str) -> str:
    if results.protocol.n_splits < 2:
        return f"On {splits}"
    return f"Mean ± standard deviation over {splits}" if results.style.std else f"Mean over {splits}"


def named_test(results: Results) -> str:
    return f"{PAIRED_TESTS[str(analysis.paired_test(results))]}, α = {results.style.alpha:g}"


def method_sentences(results: Results, measures: Sequence[str]) -> str:
    """Protocol, scaling, search and convention in brief, for a table that is printed without a setup."""
    tuned = "; ".join(
        f"{listed(names)} tuned for {in_words(select)} by {search} search"
        for (search, select), names in searches([results]).items()
    )
    sentences = [
        f"{mean_over(results, results.protocol.description)}.",
        f"Features {scaling(results.rows())}." if results.rows() else "",
        f"{tuned or 'No parameter search'}.",
    ]
    if any(follows_convention(measure, results.style.convention) for measure in measures):
        which = "Measures" if results.style.convention == "mulan" else "Ranking measures"
        sentences.append(f"{which} in the {results.style.convention} convention.")
    return " ".join(filter(None, sentences))


def scaling(rows: Sequence[Row]) -> str:
    by_scaling = grouped(rows, lambda row: row.task.scaling)
    if len(by_scaling) == 1:
        return _SCALINGS[rows[0].task.scaling]
    scaled = (
        f"{_SCALINGS[name]} for {listed(row.request.dataset for row in its_rows)}"
        for name, its_rows in sorted(by_scaling.items())
        if name != "none"
    )
    return "; ".join(scaled) + (", and otherwise not scaled" if "none" in by_scaling else "")


def searches(parts: Sequence[Results]) -> dict[tuple[str, str], list[str]]:
    """For each kind of search and the measure that it selects on, the algorithms that it tuned."""
    tuned: dict[tuple[str, str], list[str]] = {}
    for algorithm, rows in analysis.rows_by_algorithm(parts).items():
        by_search = grouped(
            (row for row in rows if row.search.chosen and not row.request.tuned_like),
            lambda row: (row.search.kind, row.search.select),
        )
        for search, searched in by_search.items():
            datasets = listed(row.request.dataset for row in searched)
            where = f" (on {datasets})" if len(searched) < len(rows) else ""
            tuned.setdefault(search, []).append(algorithm + where)
    return tuned
