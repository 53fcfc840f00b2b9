"""What a paper says and shows of one comparison, ablation, condition or sweep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import TypeAlias

from mlbench.grouping import grouped
from mlbench.measures import file_name, in_words
from mlbench.report import findings
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.bayesian import bayesian_tests
from mlbench.report.analysis.results import Results
from mlbench.report.analysis.sweeps import SweepResults
from mlbench.report.bayesian import bayesian_figures, bayesian_sentence, bayesian_table
from mlbench.report.composition import Extras, with_condition
from mlbench.report.convergence import convergence_blocks
from mlbench.report.document import Figure, Prose, See, slug
from mlbench.report.levels import level_lines, levels_findings, levels_table
from mlbench.report.paper.figures import curve_figures, diagram_figures, heat_map_figures
from mlbench.report.paper.tables import ablations_table, chosen_table, fitted_results, merged, tests_table
from mlbench.report.per_label import per_label_blocks
from mlbench.report.rank_wording import control_warnings
from mlbench.report.render.latex_text import Typesetter
from mlbench.report.sweeps import axis_title, sweep_blocks
from mlbench.report.tables.context import times_tables
from mlbench.report.tables.measures import dataset_table, records_table, stacked_table
from mlbench.report.tables.ranks import control_table, friedman_table
from mlbench.report.tables.table import Table
from mlbench.spec.style import Style
from mlbench.stats import RankTests
from mlbench.words import listed

Float: TypeAlias = Table | Figure


@dataclass
class Chapter:
    """A subsection's text, and its tables and figures by the names in `spec.style.PARTS`."""

    title: str
    style: Style
    sentences: list[Prose] = field(default_factory=list)
    parts: dict[str, list[Float]] = field(default_factory=dict)
    is_titled: bool = False  # whether each part for the appendix already says what it belongs to

    def add(self, part: str, *blocks: object) -> None:
        self.parts.setdefault(part, []).extend(each for each in blocks if isinstance(each, Table | Figure))

    def add_figures(self, part: str, figures: Sequence[Figure]) -> Sequence[Figure]:
        """The first is the part, and is returned. Any others are more than a section has room for."""
        self.add(part, *figures[:1])
        self.add(f"other-{part}", *figures[1:])
        return figures[:1]


@dataclass(frozen=True)
class Chapters:
    """Makes the chapters for one page. A `prefix` keeps the names of each apart, as in the report."""

    setter: Typesetter
    extras: Extras | None

    def of_comparison(self, results: Results, prefix: str) -> Chapter:
        chapter, name = Chapter(results.title or "Results", results.style), f"{prefix}results"
        if len(results.datasets) == 1:
            [dataset] = results.datasets
            table = replace(dataset_table(results, dataset, name), title=f"Results on {dataset}")
        else:
            table, shown = fitted_results(results, name, self.setter)
            if shown.style != results.style:
                chapter.add("full-results", self._in_full(results, prefix))
        chapter.add("results", table)
        if analysis.tested_ranks(results):
            chapter.sentences.append(["We give the results on each data set", See([table]), "."])
        else:
            chapter.sentences += findings.best(results, analysis.all_ranks(results), [table])
        self._add_tests(chapter, results, prefix)
        self._add_bayesian(chapter, results, prefix)
        self._add_details(chapter, results, prefix, has_tests=True)
        self._add_records(chapter, results, prefix)
        return chapter

    def of_ablations(self, ablations: Mapping[str, Results]) -> Chapter:
        """They are given by their prefixes, and share one table."""
        (prefix, first), *others = ablations.items()
        chapter = Chapter(
            "Ablations" if others else first.title or "Ablation", first.style, is_titled=bool(others)
        )
        table = ablations_table(list(ablations.values()), f"{prefix}results")
        chapter.add("results", table)
        for prefix, results in ablations.items():
            chapter.sentences += findings.of_ablation(results, [] if chapter.sentences else [table])
            own = Chapter(results.title, results.style)
            own.add("full-results", self._in_full(results, prefix))
            self._add_details(own, results, prefix)
            self._add_records(own, results, prefix)
            for part, blocks in own.parts.items():
                chapter.add(part, *(titled(each, results.title) if others else each for each in blocks))
        return chapter

    def of_levels(self, levels: Sequence[Results], prefix: str) -> Chapter:
        first, condition = levels[0], levels[0].protocol.condition
        chapter = Chapter(first.title or f"Results with {condition.subject}", first.style)
        measures = first.style.leading
        lines = {measure: level_lines(levels, measure) for measure in measures}
        values = [results.protocol.condition.level for results in levels]
        whose = "" if first.algorithms[1:] else f" of {first.algorithms[0]}"
        caption = f"Mean results{whose} against the {condition.axis_title.lower()}."
        figures = curve_figures(lines, condition.axis_title, values, f"paper-{prefix}curves", caption)
        tables = {each: levels_table(levels, each, prefix + file_name(each)) for each in first.style.measures}
        ranks = {
            f"{value:g}": analysis.ranks(results, measures[0])
            for value, results in zip(values, levels, strict=True)
        }
        if analysis.has_rank_tests(first) and all(each.testable for each in ranks.values()):
            on_lead = [replace(each, style=replace(each.style, measures=(measures[0],))) for each in levels]
            title = f"Average ranks on {in_words(measures[0])}, by the {condition.axis_title.lower()}"
            table = tests_table(ranks, post_hoc_tests(first)[0], on_lead, f"{prefix}tests", title)
            chapter.add("tests", table)
        else:
            table = tables.pop(measures[0])
            chapter.add("results", table)
        chapter.sentences += levels_findings(
            levels, [table], chapter.add_figures("curves", figures)
        ).sentences
        chapter.add("full-results", *tables.values())
        for results in levels:
            own, own_prefix = Chapter("", first.style), f"{prefix}{slug(str(results.protocol.condition))}-"
            self._add_details(own, results, own_prefix)
            self._add_records(own, results, own_prefix)
            for part, blocks in own.parts.items():
                chapter.add(part, *(with_condition(each, results.protocol.condition) for each in blocks))
        return chapter

    def of_sweep(self, sweep: SweepResults, prefix: str) -> Chapter:
        chapter, name = Chapter(sweep.title or "Sensitivity", sweep.style), f"paper-{prefix}curves"
        varied, measures = [each for each in sweep.surfaces if each.axes], sweep.style.leading
        caption = f"test results against {findings.varied(varied)}."
        if len(varied[0].axes) == 2:
            figures = heat_map_figures(varied, measures, name, caption)
        else:
            [(parameter, values)] = varied[0].axes.items()
            by_dataset = grouped(sweep.surfaces, lambda surface: surface.dataset).items()
            lines = {
                measure: {
                    name: {each.method: each.means(measure) for each in its} for name, its in by_dataset
                }
                for measure in measures
            }
            caption = f"{listed(surface.method for surface in varied)}: {caption}"
            is_lone = len(sweep.surfaces) == 1 and varied[0].results.protocol.n_splits > 1
            lone = varied[0] if is_lone else None
            figures = curve_figures(lines, axis_title(parameter, values), values, name, caption, lone)
        chapter.sentences += findings.of_sweep(sweep, chapter.add_figures("curves", figures)).sentences
        chapter.sentences += findings.sensitivity(varied, measures[0])
        blocks = sweep_blocks(sweep, f"{prefix}sweep-", repeat(""))
        chapter.add("full-results", *merged([each for each in blocks if isinstance(each, Table)]))
        return chapter

    def _in_full(self, results: Results, prefix: str) -> Table:
        return replace(stacked_table(results, f"{prefix}stacked"), title="Results in full")

    def _add_tests(self, chapter: Chapter, results: Results, prefix: str) -> None:
        """One table of tests, and the diagrams of one post-hoc test."""
        if not (ranks := analysis.tested_ranks(results)):
            if analysis.has_records(results):
                tables = [records_table(results, f"{prefix}win-tie-loss")] if results.datasets[1:] else []
                chapter.add("tests", *tables)
                chapter.sentences += findings.records(results, tables)
            return
        test = post_hoc_tests(results)[0]
        table = tests_table(
            findings.by_title(ranks), test, [results], f"{prefix}tests", "Average ranks and tests"
        )
        chapter.add("tests", table)
        if analysis.has_records(results):
            chapter.sentences += findings.records(results, [])
        chapter.sentences += findings.best(results, ranks, [table])
        figures = chapter.add_figures("diagrams", self._diagrams(results, ranks, test, prefix))
        chapter.sentences += [*findings.friedman(ranks, [], []), findings.post_hoc(ranks, test, figures)]
        if results.style.control and not any(map(control_warnings, ranks.values())):
            chapter.sentences += findings.wilcoxon(ranks, [])

    def _add_details(self, chapter: Chapter, results: Results, prefix: str, has_tests: bool = False) -> None:
        """The tests in full. Where the section `has_tests`, what it shows is not repeated."""
        if (
            analysis.has_records(results)
            and results.datasets[1:]
            and (analysis.tested_ranks(results) or not has_tests)
        ):
            chapter.add("test-details", records_table(results, f"{prefix}win-tie-loss"))
        if ranks := analysis.tested_ranks(results):
            chapter.add("test-details", friedman_table(findings.by_title(ranks), name=f"{prefix}friedman"))
            if results.style.control:
                against = control_table(findings.by_title(ranks), name=f"{prefix}wilcoxon-control")
                chapter.add(
                    "test-details", replace(against, title=f"Wilcoxon's test of {results.style.control}")
                )
            first, *others = post_hoc_tests(results)
            for test in others if has_tests else [first]:
                chapter.add("other-diagrams", *self._diagrams(results, ranks, test, prefix))
        if bayesian := bayesian_tests(results):
            if len(bayesian) > 1 or not has_tests:
                chapter.add("test-details", bayesian_table(bayesian, prefix))
            chapter.add("posteriors", *bayesian_figures(bayesian, prefix, results.style.diagram_measures))

    def _add_bayesian(self, chapter: Chapter, results: Results, prefix: str) -> None:
        bayesian = bayesian_tests(results)
        for measure in [each for each in results.style.leading if each in bayesian][:1]:
            table = bayesian_table({measure: bayesian[measure]}, f"{prefix}leading-")
            chapter.add("bayesian", table)
            chapter.sentences.append([bayesian_sentence(bayesian[measure], measure)[:-1], See([table]), "."])

    def _add_records(self, chapter: Chapter, results: Results, prefix: str) -> None:
        chapter.add("chosen", chosen_table(results, prefix))
        chapter.add("times", *times_tables(results, f"{prefix}times"))
        if self.extras and self.extras.per_label:
            chapter.add("per-label", *per_label_blocks(results, self.extras.predictions, prefix))
        if self.extras and self.extras.convergence:
            chapter.add("convergence", *convergence_blocks(results, self.extras.predictions, prefix))

    def _diagrams(
        self, results: Results, ranks: Mapping[str, RankTests], test: str, prefix: str
    ) -> list[Figure]:
        drawn = {
            each: ranks[each]
            for each in results.style.diagram_measures or results.style.leading
            if each in ranks
        }
        name = f"paper-{prefix}{test}"
        return diagram_figures(drawn, test, name, results.style.latex, self.setter.page) if drawn else []


def post_hoc_tests(results: Results) -> list[str]:
    """The section's comes first. With a control it is Bonferroni-Dunn, which has more power."""
    wanted = results.style.diagrams or ("bonferroni-dunn", "nemenyi", "wilcoxon-holm")
    return [test for test in wanted if results.style.control or test != "bonferroni-dunn"] or ["nemenyi"]


def titled(block: Float, title: str) -> Float:
    """With the title of its chapter, where it could be taken for another's."""
    if isinstance(block, Figure):
        return replace(block, caption=f"{title}. {block.caption}")
    return replace(block, title=title if block.title in ("Results", title) else f"{title}: {block.title}")
