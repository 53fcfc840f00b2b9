"""The sentences under a table's title, which say how its figures were made and how to read its marks."""

from collections.abc import Sequence

from mlbench.analysis.comparison import paired_test
from mlbench.analysis.results import Results
from mlbench.measures import find_measure, in_words
from mlbench.store.columns import grouped
from mlbench.words import listed

_TESTS = {"t": "paired t-test", "corrected-t": "Nadeau and Bengio's corrected t-test"}
_SCALINGS = {"none": "not scaled", "minmax": "min-max scaled", "standard": "standardised"}


def with_arrow(measure: str) -> str:
    return f"{find_measure(measure).title} {'↑' if find_measure(measure).higher_is_better else '↓'}"


def caption(results: Results, measures: Sequence[str]) -> str:
    return " ".join(filter(None, [method_sentences(results, measures), *_marks(results)]))


def method_sentences(results: Results, measures: Sequence[str]) -> str:
    """Protocol, scaling, search and convention."""
    protocol = results.protocol
    lead = "Mean ± standard deviation over" if protocol.n_splits > 1 else "On"
    sentences = [f"{lead} {protocol.description}.", _scaling(results), *_searches(results)]
    if any(find_measure(measure).has_conventions for measure in measures):
        sentences.append(f"Ranking measures in the {results.style.convention} convention.")
    return " ".join(filter(None, sentences))


def _scaling(results: Results) -> str:
    by_scaling = grouped(results.rows(), lambda row: row.scaling)
    if len(by_scaling) <= 1:
        return "".join(f"Features {_SCALINGS[scaling]}." for scaling in by_scaling)
    scaled = (
        f"{_SCALINGS[scaling]} for {listed(row.dataset for row in rows)}"
        for scaling, rows in sorted(by_scaling.items())
        if scaling != "none"
    )
    return f"Features {'; '.join(scaled)}."


def _searches(results: Results) -> list[str]:
    tuned: dict[tuple[str, str], list[str]] = {}
    for algorithm in results.algorithms:
        rows = results.rows(algorithm=algorithm)
        for search, searched in grouped(
            (row for row in rows if row.chosen), lambda row: (row.search, row.select)
        ).items():
            where = "" if len(searched) == len(rows) else f" (on {listed(row.dataset for row in searched)})"
            tuned.setdefault(search, []).append(algorithm + where)
    if not tuned:
        return ["No parameter search."]
    sentences = [
        f"{listed(names)} tuned for {in_words(select)} by {search} search"
        for (search, select), names in tuned.items()
    ]
    return [f"{'; '.join(sentences)}, with 5 inner folds of the training rows."]


def _marks(results: Results) -> list[str]:
    style, test = results.style, paired_test(results)
    if len(results.algorithms) < 2:
        return []
    tied = style.bold == "tied" and test
    sentences = [
        "Bold: the best, and all that the test does not separate from it." if tied else "Best in bold."
    ]
    if not test:
        return [
            *sentences,
            "One split allows no paired test." if style.control or style.bold == "tied" else "",
        ]
    if style.control:
        sentences.append(f"●/○: {style.control} is significantly better/worse; win/tie/loss counts for it.")
    if tied or style.control:
        sentences.append(f"Test: {_TESTS[test]}, α = {style.alpha:g}.")
        if results.protocol.is_given:
            sentences.append(
                "It sees only the noise of training order and seed, which deterministic methods lack."
            )
    return sentences
