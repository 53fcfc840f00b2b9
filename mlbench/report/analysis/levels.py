"""Comparisons that differ only in the level of a condition."""

from collections.abc import Sequence

from mlbench.report.analysis.results import Results


def series_of(parts: Sequence[Results]) -> list[list[Results]]:
    """Put each run of rising levels together. Any other comparison is a series of one."""
    series: list[list[Results]] = []
    for results in parts:
        if series and _is_next_level(results, series[-1][-1]):
            series[-1].append(results)
        else:
            series.append([results])
    return series


def _is_next_level(results: Results, before: Results) -> bool:
    now, then = results.protocol.condition, before.protocol.condition
    alike = (results.title, list(results.entries), results.style) == (
        before.title,
        list(before.entries),
        before.style,
    )
    return (
        alike
        and results.protocol.under(then) == before.protocol
        and now.kind == then.kind
        and now.level > then.level
    )
