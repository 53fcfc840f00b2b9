"""The manual's examples run, and its links lead somewhere.

`console` and `python` blocks are run in order, page by page. `sh` and `py` blocks need a network, a cluster
or hours. A comment before a block saves it as a file, names a data set or the extra that it needs, or says
that the last command prints its lines.
"""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(
    r"(?:<!-- (file|needs|prints):? ?(\S*) -->\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL
)


def text_of(page):
    return page.read_text(encoding="utf-8")


def has_examples(page):
    return any(language in ("console", "python") for *_, language, _ in BLOCK.findall(text_of(page)))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
@pytest.mark.slow
def test_examples_run(page, cli, inline, named_set):
    shutil.copytree(ROOT / "examples", ".", dirs_exist_ok=True)
    printed = ""
    for directive, argument, language, code in BLOCK.findall(text_of(page)):
        if directive == "file":
            Path(argument).write_text(code, encoding="utf-8")
        elif (directive, argument) == ("needs", "deep"):
            pytest.importorskip("torch", reason="needs the extra deep")
        elif directive == "needs":
            named_set(argument)
        elif directive == "prints":
            assert set(code.splitlines()) - {"..."} <= set(printed.splitlines()), printed
        if language == "python":
            exec(compile(code, page.name, "exec"), {})
        for program, *arguments in map(shlex.split, code.splitlines() if language == "console" else ()):
            if program == "mlbench":
                printed = cli(*arguments).output
            elif shutil.which(program):
                subprocess.run([program, *arguments], check=True)
            else:
                pytest.skip(f"needs {program}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)(?:#([^)]+))?\)", text_of(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(path), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
