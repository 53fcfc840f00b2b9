"""Writes what the README and the manual show of the benchmark's rows.

python -m benchmarks.pages
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import study
from mlbench.report import render
from mlbench.report.analysis.leaderboard import Leaderboard
from mlbench.report.benchmark import leaderboard_document, leaderboard_table, rank_against_time_figure
from mlbench.report.figures.pictures import pictures
from mlbench.report.page import PAGES
from mlbench.report.render import to_markdown
from mlbench.report.tables.table import Table
from mlbench.studies.benchmark import Benchmark

ROOT = Path(__file__).parents[1]
WRITTEN = re.compile(r"(?<=<!-- make reports -->\n).*?(?=<!-- end -->)", re.DOTALL)


def texts(board: Leaderboard) -> Iterator[tuple[Path, str]]:
    """Each page as it should be."""
    large = Benchmark.of("large").leaderboard()
    yield _filled(ROOT / "README.md", to_markdown.table(_top_ten(board)))
    yield _filled(ROOT / "docs" / "benchmark.md", study.table())
    yield ROOT / "docs" / "leaderboard.md", render.standalone(leaderboard_document(board))
    yield (
        ROOT / "results" / "benchmark" / "large" / "README.md",
        render.standalone(leaderboard_document(large)),
    )


def _top_ten(board: Leaderboard) -> Table:
    """Without the columns that need the leaderboard's notes."""
    table = leaderboard_table(board)
    kept = [n for n, title in enumerate(table.header) if title not in ("Untuned", "Trials", "Edge", "Wins")]
    header, *rows = ([row[n] for n in kept] for row in (table.header, *table.rows[:10]))
    on_ours = [note for note in table.notes if note.startswith("†")]
    return replace(table, title="", header=header, rows=rows, notes=on_ours)


def _filled(page: Path, text: str) -> tuple[Path, str]:
    before, after = WRITTEN.split(page.read_text(encoding="utf-8"))
    return page, f"{before}\n{text}\n{after}"


def main() -> None:
    board = Benchmark.of().leaderboard()
    for page, text in texts(board):
        page.write_text(text, encoding="utf-8")
    picture = pictures(rank_against_time_figure(board), ["png"], PAGES["a4"]).files["png"]
    (ROOT / "docs" / "images" / "rank-against-time.png").write_bytes(picture)


if __name__ == "__main__":
    main()
