"""LaTeX: a whole report for pdflatex or xelatex, and the files that make a paper's experiments section."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mlbench.references import PREFIX
from mlbench.report.document import (
    Block,
    Bullets,
    Cite,
    Document,
    Figure,
    Findings,
    Heading,
    Paragraph,
    Prose,
    See,
    Setup,
    plain_text,
    stem,
)
from mlbench.report.page import ANY_PAGE, PAGES, Page
from mlbench.report.render import latex_table
from mlbench.report.render.latex_text import Typesetter, escape, needs_xelatex
from mlbench.report.tables.table import Table

_SECTIONS = ("section", "subsection", "subsubsection")
_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,vmargin=2cm,hcentering,textwidth=%(width)gpt]{geometry}
\usepackage{booktabs,caption,float,graphicx,iftex}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \usepackage{%(font)s}
%(pdftex)s\else
  \usepackage{fontspec}
%(xetex)s\fi
%% Each table and figure stays where the text puts it, however many there are.
\floatplacement{table}{H}
\floatplacement{figure}{H}
\renewenvironment{table*}{\begin{table}}{\end{table}}
\renewenvironment{figure*}{\begin{figure}}{\end{figure}}
\captionsetup{font=small,skip=6pt}
\setlength{\parindent}{0pt}
\setlength{\parskip}{6pt}
\sloppy
\raggedbottom
"""
_SECTION_HEAD = r"""% An experiments section. Put \input{FOLDER/experiments} below your \section line,
% load booktabs and graphicx, and add FOLDER/references to \bibliography.
\edef\mlbenchfolder{\ifx\CurrentFilePath\empty\else\CurrentFilePath/\fi}"""
_MANY_FLOATS = 15
_CAPTION_HEIGHT = 70


@dataclass(frozen=True)
class Graphic:
    """A figure's file, and its size in points."""

    path: str
    width: float
    height: float


def table(table: Table, page: Page = ANY_PAGE, forms: Mapping[str, str] | None = None) -> str:
    return latex_table.floats(table, Typesetter(page, forms or {}))


def document(document: Document, page: Page = ANY_PAGE, graphics: Mapping[str, Graphic] | None = None) -> str:
    """A document that inputs tables/NAME.tex and includes the graphics.

    Without `graphics` it needs no other file: the tables are in it, and the figures are left out.
    """
    setter = Typesetter(page, document.latex_forms)
    title = rf"\begin{{center}}\LARGE {escape(document.title)}\end{{center}}"
    body = "\n\n".join(filter(None, [title, *(_block(block, setter, graphics) for block in document.blocks)]))
    cells = (cell for each in document.tables for row in (each.header, *each.all_rows) for cell in row)
    words = (text for each in document.tables for text in (each.title, each.caption, *each.notes))
    titles = (section.title for each in document.tables for section in each.sections)
    content = body + escape("".join(map(str, (*cells, *words, *titles))))
    return f"{_preamble(content, page)}\n\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def setup(setup: Setup) -> str:
    """It points to a table only in a paper that has it, so that it can be used alone."""
    setter = Typesetter(forms=setup.latex)
    paragraphs = (_prose(paragraph, setter, guarded=True) for paragraph in setup.paragraphs)
    return "\n\n".join(_unjustifiable(text) for text in paragraphs) + "\n"


def section(document: Document, page: Page, graphics: Mapping[str, Graphic]) -> str:
    """The setup, the findings, and all tables and figures but the supplements."""
    setter = Typesetter(page, document.latex_forms)
    lines, n_floats = [], 0
    for block in _paper_order(document):
        match block:
            case Heading(text):
                lines.append(rf"\subsection{{{setter.text(text)}}}")
            case Setup():
                lines.append("\\subsection{Setup}\n\\input{\\mlbenchfolder setup}")
            case Findings(title, sentences):
                lines += [] if title else [r"\subsection{Results}"]
                lines.append(_unjustifiable("\n".join(_prose(each, setter) for each in sentences)))
            case Table():
                lines.append(rf"\input{{\mlbenchfolder tables/{stem(block.name)}}}")
                n_floats += latex_table.floats(block, setter).count(r"\caption")
            case Figure() if block.name in graphics:
                lines.append(_figure(block, setter, graphics[block.name], r"\mlbenchfolder "))
                n_floats += 1
    if n_floats > _MANY_FLOATS:
        # LaTeX holds 52 floats at a time, and acmart drops those that still wait when the text ends.
        lines = [rf"\extrafloats{{{n_floats}}}", *lines, r"\clearpage"]
    return "\n\n".join([_SECTION_HEAD, *lines]) + "\n"


def _paper_order(document: Document) -> Iterator[Block]:
    """From the setup on. Each table and figure follows the text that first points to it."""
    blocks = list(document.blocks)
    blocks = blocks[blocks.index(document.setup) :] if document.setup else blocks
    placed: set[int] = set()
    heading = None
    for block in blocks:
        if isinstance(block, Heading):
            heading = block
            continue
        prose = block.paragraphs if isinstance(block, Setup) else getattr(block, "sentences", ())
        pointed = (target for each in prose for part in each for target in getattr(part, "targets", ()))
        for each in (block, *pointed):
            if id(each) not in placed and _belongs_in_paper(each):
                yield from [heading, each] if heading else [each]
                placed.add(id(each))
                heading = None


def _belongs_in_paper(block: Block) -> bool:
    match block:
        case Table():
            return not block.is_supplement
        case Figure():
            return block.shown and not block.is_supplement
    return isinstance(block, Setup | Findings)


def _unjustifiable(paragraph: str) -> str:
    """TeX cannot hyphenate names, so a narrow column full of them needs leave to have loose lines."""
    return f"\\begin{{sloppypar}}\\hbadness=10000\n{paragraph}\n\\end{{sloppypar}}"


def _prose(prose: Prose, setter: Typesetter, guarded: bool = False) -> str:
    texts = []
    for part in prose:
        match part:
            case str():
                texts.append(setter.text(part))
            case Cite(keys) if keys:
                texts.append(rf"~\cite{{{','.join(PREFIX + key for key in keys)}}}")
            case See(targets) if targets:
                word, prefix = ("Table", "tab") if isinstance(targets[0], Table) else ("Figure", "fig")
                first, last = (f"{prefix}:{stem(target.name)}" for target in (targets[0], targets[-1]))
                span = rf"s~\ref{{{first}}}{' and~' if len(targets) == 2 else '--'}\ref{{{last}}}"
                text = f" ({word}{span})" if len(targets) > 1 else rf" ({word}~\ref{{{first}}})"
                is_guarded = guarded or word == "Figure"  # no figure is included where only SVG is written
                texts.append(rf"\ifcsname r@{first}\endcsname{{}}{text}\fi{{}}" if is_guarded else text)
    return "".join(texts)


def _preamble(content: str, page: Page) -> str:
    # pdflatex stops at a character that it has no font for. Have it print the code point instead.
    fallbacks = "".join(
        f"  \\ifcsname u8:\\detokenize{{{character}}}\\endcsname\\else"
        f"\\DeclareUnicodeCharacter{{{ord(character):04X}}}{{(U+{ord(character):04X})}}\\fi\n"
        for character in sorted(set(content))
        if not character.isascii()
    )
    is_cjk = needs_xelatex(content)
    return "% !TeX program = xelatex\n" * is_cjk + _PREAMBLE % {
        "width": max(page.width, PAGES["a4"].width),
        "font": "times" if page.is_times else "lmodern",
        "pdftex": fallbacks,
        "xetex": "  \\usepackage{xeCJK}\n" * is_cjk,
    }


def _block(block: Block, setter: Typesetter, graphics: Mapping[str, Graphic] | None) -> str:
    match block:
        case Heading(text, level):
            return rf"\{_SECTIONS[min(level, len(_SECTIONS)) - 1]}*{{{setter.text(text)}}}"
        case Paragraph(text):
            return setter.text(text)
        case Setup(paragraphs):
            return "\n\n".join(setter.text(plain_text(paragraph)) for paragraph in paragraphs)
        case Bullets(items) if items:
            lines = (rf"\item {setter.text(item)}" for item in items)
            return "\n".join([r"\begin{itemize}", *lines, r"\end{itemize}"])
        case Figure() if graphics and block.shown and block.name in graphics:
            return _numbered("figure", block.number, _figure(block, setter, graphics[block.name]))
        case Table() if graphics is None:
            return _numbered("table", block.number, latex_table.floats(block, setter).rstrip())
        case Table():
            return _numbered("table", block.number, rf"\input{{tables/{stem(block.name)}.tex}}")
    return ""


def _figure(figure: Figure, setter: Typesetter, graphic: Graphic, folder: str = "") -> str:
    page = setter.page
    kind = "figure*" if page.has_columns and graphic.width > page.column + 1 else "figure"
    scale = min(1, page.width / graphic.width, (page.height - _CAPTION_HEIGHT) / graphic.height)
    size = f"[scale={scale:.3f}]" if scale < 0.999 else ""
    lines = [
        rf"\begin{{{kind}}}",
        r"\centering",
        rf"\includegraphics{size}{{{folder}{graphic.path}}}",
        rf"\caption{{{setter.text(figure.caption)}}}",
        rf"\label{{fig:{stem(figure.name)}}}",
        rf"\ifdefined\Description\Description{{{escape(figure.title or figure.caption)}}}\fi",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines)


def _numbered(kind: str, number: str, content: str) -> str:
    """Give a float the number that it has in the other formats, or none."""
    setting = (
        rf"\renewcommand{{\the{kind}}}{{{escape(number)}}}" if number else r"\captionsetup{labelformat=empty}"
    )
    return f"\\begingroup{setting}\n{content}\n\\endgroup"
