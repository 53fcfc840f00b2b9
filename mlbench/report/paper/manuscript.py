"""Dealing the chapters and their parts out to the experiments section and the appendix."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from statistics import fmean

from mlbench.grouping import grouped
from mlbench.report.analysis import comparison as analysis
from mlbench.report.analysis.levels import series_of
from mlbench.report.analysis.results import Results
from mlbench.report.analysis.sweeps import SweepResults
from mlbench.report.composition import Extras, prefixes
from mlbench.report.document import Block, Findings, Heading, Manuscript, Prose, See, Setup, joined
from mlbench.report.page import Page
from mlbench.report.paper.chapters import Chapter, Chapters, Float, post_hoc_tests, titled
from mlbench.report.render.latex_table import room_for
from mlbench.report.render.latex_text import Typesetter
from mlbench.report.setup import latex_forms, setup
from mlbench.report.tables.context import datasets_table
from mlbench.report.tables.parameters import parameters_table
from mlbench.report.tables.table import Table
from mlbench.spec.style import PARTS, Style
from mlbench.words import listed


def manuscript(
    parts: Sequence[Results], sweeps: Sequence[SweepResults], extras: Extras | None, page: Page
) -> Manuscript:
    series, setter = series_of(parts), Typesetter(page, latex_forms(parts))
    ablations = [levels[0] for levels in series[1:] if len(levels) == 1 and _is_ablation(levels[0])]
    chapters = list(_chapters(series, ablations, sweeps, Chapters(setter, extras)))
    opening, setup_text = _opening(parts, ablations)
    dealt = [(chapter, *_dealt(chapter)) for chapter in ((opening, *chapters) if parts else chapters)]
    names = Counter(_name(each) for _, near, _ in dealt for each in _flat(near))
    section: list[Block] = []
    moved: list[Block] = []
    groups: list[list[Float]] = []
    contents: dict[str, list[Prose]] = {}
    for chapter, near, far in dealt:
        text = setup_text if chapter is opening else Findings(chapter.title, chapter.sentences)
        shown = (titled(each, chapter.title) if names[_name(each)] > 1 else each for each in _flat(near))
        if near or chapter.style.place.get("all") != "appendix":
            section += [Heading(chapter.title), text, *shown]
        else:
            moved += [Heading(chapter.title), text]
        title = chapter.title if len(chapters) > 1 and chapter is not opening else ""
        for part, blocks in far.items():
            contents.setdefault(title, []).append([PARTS[part].words, See(blocks)])
            groups.append(
                [titled(each, title) if title and not chapter.is_titled else each for each in blocks]
            )
    listing: list[Prose] = [
        [f"For “{title}”, we give " if title else "We give ", *joined(items), "."]
        for title, items in contents.items()
    ]
    # Tables come in order, so LaTeX starts a page at each change from narrow ones to wide ones.
    groups.sort(key=lambda group: fmean(_is_wide(each, setter) for each in group))
    appendix: list[Block] = [Findings("", listing), *moved, *chain(*groups)] if groups else []
    return Manuscript(
        list(map(_as_printed, _widened(section, setter))),
        list(map(_as_printed, appendix)),
        _pointer([part for _, _, far in dealt for part in far]),
    )


def _is_wide(block: Float, setter: Typesetter) -> bool:
    return not isinstance(block, Table) or room_for(block, setter).is_wide


def _widened(blocks: Sequence[Block], setter: Typesetter) -> Iterator[Block]:
    """A narrow table between two wide ones would keep them from sharing a page."""
    wide = [n for n, block in enumerate(blocks) if isinstance(block, Table) and _is_wide(block, setter)]
    for n, block in enumerate(blocks):
        yield (
            replace(block, is_wide=True)
            if isinstance(block, Table) and wide and wide[0] < n < wide[-1]
            else block
        )


def _name(block: Float) -> str:
    return block.title if isinstance(block, Table) else block.caption


def _opening(parts: Sequence[Results], ablations: Sequence[Results]) -> tuple[Chapter, Setup]:
    """The setup names only the post-hoc tests of the section, which may be printed without the appendix."""
    places = {
        part: place for results in parts for part, place in results.style.place.items() if part != "all"
    }
    chapter, datasets, parameters = (
        Chapter("Setup", Style(place=places)),
        datasets_table(parts),
        parameters_table(parts),
    )
    chapter.add("data-sets", datasets)
    chapter.add("parameters", parameters)
    shown = [
        replace(each, style=replace(each.style, diagrams=tuple(post_hoc_tests(each)[:1])))
        if analysis.has_rank_tests(each)
        else each
        for each in parts
    ]
    compared = {name for each in parts if each not in ablations for name in each.algorithms}
    variants = [name for each in ablations for name in each.algorithms if name not in compared]
    return chapter, setup(shown, datasets, parameters, variants)


def _chapters(
    series: Sequence[Sequence[Results]],
    ablations: Sequence[Results],
    sweeps: Sequence[SweepResults],
    make: Chapters,
) -> Iterator[Chapter]:
    """The comparisons, the ablations, then the sweeps."""
    names = prefixes([*(levels[0] for levels in series), *sweeps])
    waiting = {}
    for levels, prefix in zip(series, names, strict=False):
        if levels[0] in ablations:
            waiting[prefix] = levels[0]
        else:
            yield make.of_levels(levels, prefix) if levels[1:] else make.of_comparison(levels[0], prefix)
    alike = grouped(waiting.items(), lambda item: (item[1].style.measures, str(item[1].style.place)))
    yield from (make.of_ablations(dict(group)) for group in alike.values())
    yield from map(make.of_sweep, sweeps, names)


def _is_ablation(results: Results) -> bool:
    """Variants of one method, or whatever the author calls so."""
    methods = analysis.methods([results])
    is_one_method = len(methods) == len(results.algorithms) and len(set(methods.values())) == 1
    return len(results.algorithms) > 1 and (is_one_method or "ablation" in results.title.lower())


def _dealt(chapter: Chapter) -> tuple[dict[str, list[Float]], dict[str, list[Float]]]:
    """The parts of the section, and those of the appendix."""
    place = (
        {"times": "section"} if "times" in chapter.style.numbers and "all" not in chapter.style.place else {}
    )
    place |= chapter.style.place
    dealt: dict[str, dict[str, list[Float]]] = {"section": {}, "appendix": {}}
    for name, part in PARTS.items():
        if blocks := chapter.parts.get(name):
            dealt[place.get(name) or place.get("all") or part.place][name] = blocks
    return dealt["section"], dealt["appendix"]


def _pointer(parts: Sequence[str]) -> str:
    words = [part.words for name, part in PARTS.items() if name in parts]
    return f"{'Among other things, the' if words[3:] else 'The'} appendix gives {listed(words[:3])}."


def _flat(parts: Mapping[str, Sequence[Float]]) -> list[Float]:
    return [block for blocks in parts.values() for block in blocks]


def _as_printed(block: Block) -> Block:
    """Classes set a table's caption in small capitals or bold, so all but its title goes below the table."""
    if not isinstance(block, Table):
        return block
    note = " ".join([block.caption, *block.notes]).strip()
    return replace(block, caption="", notes=[note] if note else [])
