"""The paragraphs that say how a report's results were made. Every fact in them is read from the rows."""

import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from mlbench.algorithms.entry import Basis, Family
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.grouping import grouped
from mlbench.measures import follows_convention, in_words
from mlbench.measures.thresholds import THRESHOLDED, thresholded
from mlbench.references import keys_of
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.bayesian import tested_measures
from mlbench.report.analysis.levels import series_of
from mlbench.report.analysis.results import Results
from mlbench.report.document import Cite, Prose, See, Setup, joined, plain_text
from mlbench.report.rank_wording import POST_HOC
from mlbench.report.tables.captions import scaling, searches
from mlbench.report.tables.table import Table
from mlbench.resources import BUNDLED
from mlbench.spec.protocol import SCALING_AXIS, Condition, described
from mlbench.steps.registry import STEPS
from mlbench.store.row import Row
from mlbench.words import listed

_SHORT_LIST = 5
_SEARCHES = {
    "grid": "grid search, with 5-fold cross-validation on the training rows alone",
    "fast": "a search of at most 25 grid points, with 5-fold cross-validation on the training rows alone",
}
_CONVENTIONS = {
    "strict": "In ranking measures, tied labels take their worst rank, and rows with no label are left out.",
    "zhang": "Ranking measures treat ties and rows with no label as Min-Ling Zhang's MATLAB functions do.",
    "mulan": "Ranking measures treat ties and rows with no label as Mulan does. As there, a label "
    "that is never true and never predicted has an F1 of 1.",
}


def setup(
    parts: Sequence[Results], datasets: Table, parameters: Table | None, variants: Sequence[str] = ()
) -> Setup:
    """A paragraph on algorithms and data, then on protocol, tuning and tests.

    `variants` are left out of the list of algorithms, for an ablation's own text to name.
    """
    latex = latex_forms(parts)
    series = [levels for levels in series_of(parts) if any(results.rows() for results in levels)]
    parts = [results for levels in series for results in levels]
    paragraphs = [_spaced(_materials(parts, datasets, parameters, variants))] if parts else []
    paragraphs += _procedures(series)
    return Setup(paragraphs, latex)


def latex_forms(parts: Sequence[Results]) -> dict[str, str]:
    forms = {name: results.style.latex.get(name, "") for results in parts for name in results.algorithms}
    return forms if any(forms.values()) else {}


def _procedures(series: Sequence[Sequence[Results]]) -> Iterator[Prose]:
    """What holds for all comparisons is said once; then what is special to each group of like ones."""
    alike = grouped(series, lambda levels: plain_text(_spaced(_procedure(levels, []))))
    described = []
    for group in alike.values():
        tuning = list(_tuning([results for levels in group for results in levels]))
        described.append({plain_text(each): each for each in _procedure(group[0], tuning)})
    common = {
        text: each
        for first in described[:1]
        for text, each in first.items()
        if all(text in other for other in described)
    }
    if common:
        yield _spaced(common.values())
    for group, sentences in zip(alike.values(), described, strict=True):
        titles = [f"“{levels[0].title}”" for levels in group if levels[0].title]
        if own := [each for text, each in sentences.items() if text not in common]:
            yield _spaced([[f"In {listed(titles)}:"], *own] if titles else own)


def _materials(
    parts: Sequence[Results], datasets: Table, parameters: Table | None, variants: Sequence[str]
) -> Iterator[Prose]:
    by_algorithm, methods = analysis.rows_by_algorithm(parts), analysis.methods(parts)
    on_data = {row.request.dataset: row for results in parts for row in results.rows()}
    compared = [name for name in by_algorithm if name not in variants]
    algorithms = _cited({name: _sources(by_algorithm[name][0]) for name in compared})
    data = _cited(_data_sources(on_data))
    verb = "compare" if len(methods) > 1 else "run"
    count = f"{len(on_data)} data sets" if len(on_data) > 1 else "one data set"
    yield [f"We {verb} ", *algorithms, f" on {count}", See([datasets]), ": ", *data, "."]
    built_in = {
        name: ALGORITHMS.index[method] for name, method in methods.items() if method in ALGORITHMS.index
    }
    rebuilt = [name for name, each in built_in.items() if each.basis == Basis.RECONSTRUCTED]
    if rebuilt:
        one = "is a reconstruction, and may differ from its authors' own program"
        several = "are reconstructions, and may differ from their authors' own programs"
        yield [*_cited(dict.fromkeys(rebuilt, ())), f" {several if rebuilt[1:] else one}."]
    rows = [row for results in parts for row in results.rows()]
    fitted = (
        "; scalers are fitted on the training rows" if any(row.task.scaling != "none" for row in rows) else ""
    )
    yield [f"Features are {scaling(rows)}{fitted}."]
    if texts := [row.request.dataset for row in rows if row.result.data_summary.get("text")]:
        yield [f"The text of {listed(texts)} is weighted by tf-idf, fitted on the training rows."]
    yield from _embeddings(rows)
    yield from _unknown_labels(on_data, by_algorithm)
    if reused := analysis.reused(parts):
        yield [f"The results of {_some(reused, compared)} are reused from those that ship with mlbench."]
    if versions := sorted({row.origin.versions.partition(",")[0] for row in rows} - {""}):
        listing: Prose = [", which recorded every parameter", See([parameters])] if parameters else []
        yield [f"The experiments were run in {listed(versions)}", *listing, "."]


def _embeddings(rows: Sequence[Row]) -> Iterator[Prose]:
    embedded = (row for row in rows if "embedding" in row.result.data_summary)
    for same in grouped(embedded, lambda row: row.result.data_summary["embedding"]["revision"]).values():
        model, names = same[0].result.data_summary["embedding"], listed(row.request.dataset for row in same)
        version = f"commit {model['commit'][:7]}" if model["commit"] else f"revision {model['revision']}"
        yield [f"The features of {names} include sentence embeddings by {model['model']} ({version})."]


def _unknown_labels(on_data: Mapping[str, Row], by_algorithm: Mapping[str, Sequence[Row]]) -> Iterator[Prose]:
    summaries = {name: row.result.data_summary for name, row in on_data.items()}
    shares = [
        f"{100 * each['unknown'] / (each['rows'] * each['labels']):.3g}% in {name}"
        for name, each in summaries.items()
        if each.get("unknown")
    ]
    if shares:
        yield [f"Some labels are unknown ({listed(shares)}); all measures use the known labels only."]
    if zeroed := [name for name, rows in by_algorithm.items() if any(map(_took_zeros, rows))]:
        yield [f"{listed(zeroed)} {'are' if zeroed[1:] else 'is'} trained with unknown labels set to 0."]


def _took_zeros(row: Row) -> bool:
    return row.result.parameters.get("unknown_as_zero") is True


def _sources(row: Row) -> list[str]:
    """None for a user's own algorithm, and for one that is not published."""
    used = [ALGORITHMS.index.get(row.task.method), *map(STEPS.index.get, row.task.steps.split("+"))]
    return list(dict.fromkeys(key for each in used if each for key in keys_of(each.citation)))


def _data_sources(on_data: Mapping[str, Row]) -> dict[str, list[str]]:
    """A catalogue set is known by its values, under any name; one without a fingerprint, by its sizes."""
    # The file is read here, since importing the readers of data takes long.
    catalogue = tomllib.loads((BUNDLED / "datasets" / "catalogue.toml").read_text(encoding="utf-8"))

    def keys(row: Row) -> list[str]:
        for entry in catalogue.values():
            has_sizes = all(
                entry[size] == row.result.data_summary.get(size) for size in ("rows", "features", "labels")
            )
            if entry["fingerprint"] == row.task.data if "fingerprint" in entry else has_sizes:
                return keys_of(entry["citation"])
        return []

    return {name: keys(row) for name, row in on_data.items()}


def _procedure(levels: Sequence[Results], tuning: Sequence[Prose]) -> Iterator[Prose]:
    results = levels[0]
    protocol, style = results.protocol.under(Condition()), results.style
    stratified = Cite(["sechidis2011stratification"] if protocol.stratify else ())
    same = ", with the same splits for every algorithm" if len(results.algorithms) > 1 else ""
    yield [f"We use {protocol.description}", stratified, f"{same}."]
    if any(each.protocol.condition.in_effect for each in levels):
        conditions = described([each.protocol.condition for each in levels])
        yield [f"Algorithms are trained, and any search is run, with {conditions}; the test rows stay clean."]
    if columns := [str(name) for row in results.rows() if (name := row.result.data_summary.get("groups"))]:
        yield [f"Rows with the same {listed(columns)} are never divided between training and testing."]
    if copied := [row.request.dataset for row in results.rows() if "copies" in row.result.data_summary]:
        yield [f"In {listed(copied)}, rows with equal features always stay on one side of a split."]
    yield from tuning
    yield [f"We report {listed(map(in_words, style.measures))}."]
    if any(follows_convention(measure, style.convention) for measure in style.measures):
        yield [_CONVENTIONS[style.convention]]
    yield from _paired_test(results)
    yield from _rank_tests(results)
    yield from _bayesian_test(results)


def _tuning(group: Sequence[Results]) -> Iterator[Prose]:
    tuned, ablations, methods = searches(group), analysis.ablations(group), analysis.methods(group)
    by_algorithm = analysis.rows_by_algorithm(group)
    independent = [name for name, rows in by_algorithm.items() if not rows[0].request.tuned_like]
    for (search, select), names in tuned.items():
        subject, how = _some(names, independent, "All"), _SEARCHES.get(search) or _light_search(group)
        yield [f"{subject} {'are' if names[1:] else 'is'} tuned for {in_words(select)} by {how}."]
    yield from _common_thresholds(group)
    for lender, names in ablations.items():
        yield [f"{listed(names)} {'take' if names[1:] else 'takes'} the parameters chosen for {lender}."]
    unsearched = [name for name in independent if not all(row.search.chosen for row in by_algorithm[name])]
    self_tuning = [method for method, each in ALGORITHMS.index.items() if each.family == Family.SELF_TUNING]
    own = [name for name in unsearched if methods[name] in self_tuning]
    if own:
        yield [f"{listed(own)} {'tune themselves' if own[1:] else 'tunes itself'} on the training rows."]
    if not (tuned or ablations or own):
        yield ["There is no parameter search."]
    elif len(own) < len(unsearched):
        yield ["The rest run without a search."]


def _common_thresholds(group: Sequence[Results]) -> Iterator[Prose]:
    """The benchmark puts the figures at a search's thresholds in place of a method's own."""
    figures = [row.result.measures for results in group for row in results.rows() if row.search.thresholds]
    names = [name for name in group[0].style.measures if name in THRESHOLDED]
    if (
        figures
        and names
        and all(each[name] == each.get(thresholded(name)) for each in figures for name in names)
    ):
        yield [
            f"For {listed(map(in_words, names))}, a searched algorithm's scores are cut at one threshold, "
            "which is tuned for that measure on the search's held-out rows."
        ]


def _light_search(group: Sequence[Results]) -> str:
    found = [row.search for results in group for row in results.rows() if row.search.kind == "light"]
    most = max(search.trials or 12 for search in found)  # mlbench 0.1 tried 12, and did not record it
    rescales = any(search.grid.get(SCALING_AXIS, ())[1:] for search in found)
    scaling = ", which may also rescale the features in one of three ways," if rescales else ""
    return (
        f"a search of at most {most} grid point{'s' * (most > 1)}{scaling} on the training rows alone, with "
        "3-fold cross-validation or, above 1,000 rows, one hold-out of a third"
    )


def _paired_test(results: Results) -> Iterator[Prose]:
    test, style = analysis.paired_test(results), results.style
    if len(results.algorithms) < 2 or not (style.control or style.bold == "tied"):
        return
    if not test:
        yield ["One split allows no paired test."]
        return
    subject = f"{style.control} is compared with each rival" if style.control else "algorithms are compared"
    name = "the paired t-test" if test == "t" else "Nadeau and Bengio's corrected t-test"
    limit = " It sees only the noise of training order and seed, which deterministic methods lack."
    yield [
        f"On each data set, {subject} by {name}",
        Cite([] if test == "t" else ["nadeau2003inference"]),
        f" at α = {style.alpha:g}.{limit if results.protocol.is_given else ''}",
    ]


def _rank_tests(results: Results) -> Iterator[Prose]:
    if not (ranks := next(iter(analysis.tested_ranks(results).values()), None)):
        return
    tests = analysis.post_hoc_tests(results, ranks)
    yield [
        "Over the data sets, we apply Friedman's test",
        Cite(["friedman1937ranks"]),
        " in Iman and Davenport's form",
        Cite(["iman1980approximations"]),
        f", then {listed(POST_HOC[test] for test in tests)}" if tests else "",
        f", at α = {ranks.alpha:g}",
        Cite(["demsar2006statistical"]),
        ".",
    ]
    if ranks.control or "wilcoxon-holm" in tests:
        against = f", by which {ranks.control} is also set against each rival," if ranks.control else ""
        yield [
            "Wilcoxon's signed-rank test",
            Cite(["wilcoxon1945individual"]),
            f"{against} is two-sided, with Holm's correction",
            Cite(["holm1979simple"]),
            ".",
        ]


def _bayesian_test(results: Results) -> Iterator[Prose]:
    if tested_measures(results):
        name, key = ("correlated t-test", "corani2015bayesian")
        if len(results.datasets) > 1:
            name, key = ("signed-rank test", "benavoli2017time")
        yield [f"The Bayesian {name}", Cite([key]), " gives the probability of practical equivalence."]


def _some(names: Sequence[str], everyone: Collection[str], word: str = "all") -> str:
    """A long list is said by what it lacks."""
    others = [name for name in everyone if name not in names]
    if len(set(names)) < len(others) + _SHORT_LIST or not set(names) <= set(everyone):
        return listed(names)
    return f"{word} algorithms but {listed(others)}" if others else f"{word} {len(everyone)} algorithms"


def _cited(sources: Mapping[str, Sequence[str]]) -> Prose:
    """A list of names, in which neighbours with one source share its citation."""
    cites = {name: Cite(()) for name in sources}
    for _, run in groupby(sources, sources.__getitem__):
        *_, last = run
        cites[last] = Cite(sources[last])
    comma = "; " if any(", " in name for name in sources) else ", "
    return joined([[name, cites[name]] for name in sources], comma)


def _spaced(sentences: Iterable[Prose]) -> Prose:
    return [part for sentence in sentences for part in (" ", *sentence)][1:]
