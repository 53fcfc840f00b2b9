from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from mlbench.report.rank_wording import sentence
from mlbench.report.ranks import compare


def comparison(algorithms, datasets=25, name="Algorithm {:02} with a long name!"):
    names = [name.format(k) for k in range(algorithms)]
    scores = np.random.default_rng(1).normal(size=(datasets, algorithms)) + 0.4 * np.arange(algorithms)
    return compare(pd.DataFrame(scores, columns=names), higher_is_better=True, control=names[algorithms // 2])


def drawn(result, test):
    """The axes, their lines by id, and the map from x back to rank that the tick labels give."""
    (axes,) = result.figure(test).draw().axes
    ticks = {int(text.get_text()): text.get_position()[0] for text in axes.texts if text.get_text().isdigit()}
    assert ticks[1] == max(ticks.values())
    lines = {line.get_gid(): np.array(line.get_xdata()) for line in axes.lines}
    return axes, lines, np.poly1d(np.polyfit(list(ticks.values()), list(ticks), 1))


@pytest.mark.parametrize(
    ("algorithms", "datasets", "name", "test"),
    [
        (2, 2, "A{}", "nemenyi"),
        (6, 11, "$x_{}$ \\bad", "bonferroni-dunn"),
        (20, 25, "Algorithm {:02} with a long name!", "nemenyi"),
        (20, 2, "W" * 28 + "{:02}", "bonferroni-dunn"),
    ],
)
def test_no_text_overlaps_or_is_cut(algorithms, datasets, name, test):
    result = comparison(algorithms, datasets, name)
    axes, _, _ = drawn(result, test)
    boxes, page = [text.get_window_extent() for text in axes.texts], axes.figure.bbox
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(page.contains(box.x0, box.y0) and page.contains(box.x1, box.y1) for box in boxes)
    drawn_names = {"".join(text.get_text().split()) for text in axes.texts}
    assert {name.replace(" ", "") for name in result.order} <= drawn_names


@pytest.mark.parametrize("test", ["nemenyi", "wilcoxon-holm"])
def test_bars_are_the_groups_that_the_text_reports(test):
    result = comparison(20)
    _, lines, rank_at = drawn(result, test)
    groups = result.groups(test)
    assert (
        1
        < len(groups)
        == sentence(result, test).count("{")
        == sum(str(gid).startswith("bar") for gid in lines)
    )
    for number, group in enumerate(groups):
        assert ", ".join(group) in sentence(result, test)
        ranks = [result.average_ranks[name] for name in group]
        assert rank_at(lines[f"members-{number}"]) == pytest.approx(ranks)
        assert rank_at(lines[f"bar-{number}"]) == pytest.approx([ranks[-1], ranks[0]], abs=0.25)


def test_ruler_and_interval_are_to_scale():
    result = comparison(6, name="LLSF-DL{}")
    axes, lines, rank_at = drawn(result, "bonferroni-dunn")
    rank, cd = result.average_ranks[result.control], result.bonferroni_dunn_cd
    assert np.ptp(rank_at(lines["ruler"])) == pytest.approx(cd)
    assert rank_at(lines["interval"]) == pytest.approx([rank + cd, rank - cd])
    assert axes.figure.get_figwidth() < 3.7
