"""A hook for MkDocs. The pages link to files outside docs/, so the site gets a copy of those."""

import os
import re
from pathlib import Path

from mkdocs.structure.files import File

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
LINK = re.compile(r"(!?)\[([^\]]*)\]\((?!\w+:)([^)#\s]+)(#[^)]*)?\)")


def on_files(files, config):
    """Pages such as the README may link to further files, which are copied in their turn."""
    waiting = [file for file in files if file.is_documentation_page()]
    while waiting:
        page = waiting.pop()
        for _, _, target, _ in LINK.findall(page.content_string):
            path = (Path(page.abs_src_path).parent / target).resolve()
            if path.is_file() and not files.get_file_from_path(_in_site(path)):
                copy = File.generated(config, _in_site(path), abs_src_path=str(path))
                files.append(copy)
                waiting += [copy] if copy.is_documentation_page() else []


def on_page_markdown(markdown, page, **_):
    def moved(link):
        path = (Path(page.file.abs_src_path).parent / link[3]).resolve()
        if path.is_dir():
            return link[2]
        target = Path(os.path.relpath(_in_site(path), Path(page.file.src_uri).parent)).as_posix()
        return f"{link[1]}[{link[2]}]({target}{link[4] or ''})"

    return LINK.sub(moved, markdown)


def _in_site(path):
    return (
        path.relative_to(DOCS) if path.is_relative_to(DOCS) else "project" / path.relative_to(ROOT)
    ).as_posix()
