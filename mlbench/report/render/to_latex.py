"""LaTeX: a table needs only booktabs and graphicx, and a document compiles with pdflatex or xelatex."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence

from mlbench.report.document import Block, Bullets, Document, Figure, Heading, Paragraph, stem
from mlbench.report.tables.table import Row, Table, as_cell, as_sentence, one_line

_GREEK_SMALL = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau "
    "upsilon phi chi psi omega"
)
_MATH = {
    **{
        chr(ord("α") + k): name if name == "o" else f"\\{name}" for k, name in enumerate(_GREEK_SMALL.split())
    },
    **{letter: "\\" + unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΥΦΨΩ"},
    **{"Λ": r"\Lambda", "±": r"\pm", "×": r"\times", "·": r"\cdot", "−": "-", "∞": r"\infty", "√": r"\surd"},
    **{"↑": r"\uparrow", "↓": r"\downarrow", "→": r"\rightarrow", "←": r"\leftarrow"},
    **{"●": r"\bullet", "○": r"\circ", "≥": r"\geq", "≤": r"\leq", "≈": r"\approx", "≠": r"\neq"},
}
_REPLACEMENTS = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        **{character: f"\\ensuremath{{{command}}}" for character, command in _MATH.items()},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"},
        **{'"': r"\texttt{\char34}", "–": r"\textendash{}", "—": r"\textemdash{}", "\xa0": "~"},
        # After \\ or \item, a bare [ or * would be read as part of the command.
        **{"[": "{[}", "]": "{]}", "*": "{*}"},
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+")

_WRAP_FROM = 40  # characters in a cell
_LINE_CHARACTERS = 100
_PAGE_LINES = 42

_SECTIONS = ("section", "subsection", "subsubsection")
_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,margin=2cm]{geometry}
\usepackage{booktabs,caption,float,graphicx,iftex}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \usepackage{lmodern}
%(pdftex)s\else
  \usepackage{fontspec}
%(xetex)s\fi
%% Each table and figure stays where the text puts it, however many there are.
\floatplacement{table}{H}
\floatplacement{figure}{H}
\captionsetup{font=small,skip=6pt}
\setlength{\parindent}{0pt}
\setlength{\parskip}{6pt}
\setlength{\emergencystretch}{3em}
\raggedbottom
"""
_FIT_WIDTH = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


def escape(text: str) -> str:
    r"""Make text print as it reads.

    >>> print(escape("50% of a_b ± χ²"))
    50\% of a\_b \ensuremath{\pm} \ensuremath{\chi}\textsuperscript{2}
    """
    text = _LIGATURE.sub(r"\1{}", unicodedata.normalize("NFC", one_line(text)).translate(_REPLACEMENTS))
    return _SUPERSCRIPTS.sub(
        lambda run: rf"\textsuperscript{{{escape(unicodedata.normalize('NFKC', run[0]))}}}", text
    )


def table(table: Table) -> str:
    """A float that shrinks to the text's width. One too long for a page goes on in further floats."""
    widths = _wrapped_widths(table)
    pages = list(_pages(table.rows, widths))
    alignment = "".join("r" if right else "l" for right in table.right_aligned)
    between = "\n\\addlinespace\n" if any(widths) else "\n"
    lines = []
    for page, rows in enumerate(pages):
        is_last = page == len(pages) - 1
        lines += [r"\begin{table}", r"\centering"]
        if page:
            lines += [r"\addtocounter{table}{-1}", rf"\caption[]{{{escape(table.title)} (continued).}}"]
        else:
            caption = escape(f"{as_sentence(table.title)} {table.caption}")
            lines += [rf"\caption{{{caption}}}", rf"\label{{tab:{stem(table.name)}}}"]
        lines += [r"\small", _FIT_WIDTH + "{%", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
        lines += [_row(table.header, widths), r"\midrule", between.join(_row(row, widths) for row in rows)]
        if is_last and table.footer:
            lines += [r"\midrule", *(_row(row, widths) for row in table.footer)]
        lines += [r"\bottomrule", r"\end{tabular}}"]
        if is_last and table.notes:
            lines += [r"\par\smallskip\raggedright\footnotesize", *(rf"{escape(n)}\par" for n in table.notes)]
        lines.append(r"\end{table}")
    return "\n".join(lines) + "\n"


def document(document: Document, *, inline: bool = False) -> str:
    """A document that inputs tables/NAME.tex and includes figures/NAME.pdf.

    With `inline` it needs no other file: the tables are in it, and the figures are left out.
    """
    blocks = [block for block in document.blocks if not (inline and isinstance(block, Figure))]
    title = rf"\begin{{center}}\LARGE {escape(document.title)}\end{{center}}"
    body = "\n\n".join(filter(None, [title, *(_block(block, inline) for block in blocks)]))
    preamble = _preamble(body + "".join(map(table, document.tables)))
    return f"{preamble}\n\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def needs_xelatex(latex: str) -> bool:
    return any(unicodedata.east_asian_width(character) in "WF" for character in set(latex))


def _preamble(content: str) -> str:
    # pdflatex stops at a character that it has no font for. Have it print the code point instead.
    fallbacks = "".join(
        f"  \\ifcsname u8:\\detokenize{{{character}}}\\endcsname\\else"
        f"\\DeclareUnicodeCharacter{{{ord(character):04X}}}{{(U+{ord(character):04X})}}\\fi\n"
        for character in sorted(set(content))
        if not character.isascii()
    )
    if needs_xelatex(content):
        return "% !TeX program = xelatex\n" + _PREAMBLE % {
            "pdftex": fallbacks,
            "xetex": "  \\usepackage{xeCJK}\n",
        }
    return _PREAMBLE % {"pdftex": fallbacks, "xetex": ""}


def _block(block: Block, inline: bool) -> str:
    match block:
        case Heading(text, level):
            return rf"\{_SECTIONS[min(level, len(_SECTIONS)) - 1]}*{{{escape(text)}}}"
        case Paragraph(text):
            return escape(text)
        case Bullets(items):
            lines = [r"\begin{itemize}", *(rf"\item {escape(item)}" for item in items), r"\end{itemize}"]
            return "\n".join(lines) if items else ""
        case Figure():
            lines = [
                r"\begin{figure}",
                r"\centering",
                rf"{_FIT_WIDTH}{{\includegraphics{{figures/{stem(block.name)}.pdf}}}}",
                rf"\caption{{{escape(block.caption)}}}",
                rf"\label{{fig:{stem(block.name)}}}",
                r"\end{figure}",
            ]
            return _numbered("figure", block.number, "\n".join(lines))
        case Table():
            content = table(block).rstrip() if inline else rf"\input{{tables/{stem(block.name)}.tex}}"
            return _numbered("table", block.number, content)


def _numbered(kind: str, number: str, content: str) -> str:
    """Give a float the number that it has in the other formats, or none."""
    setting = (
        rf"\renewcommand{{\the{kind}}}{{{escape(number)}}}" if number else r"\captionsetup{labelformat=empty}"
    )
    return f"\\begingroup{setting}\n{content}\n\\endgroup"


def _wrapped_widths(table: Table) -> list[float | None]:
    """For each column of long text, its share of the line: together, what the other columns leave."""
    rows = (table.header, *table.rows, *table.footer)
    longest = [max(len(as_cell(row[j]).text) for row in rows) for j in range(len(table.header))]
    long_total = sum(length for length in longest if length > _WRAP_FROM)
    room = _LINE_CHARACTERS - (sum(longest) - long_total) - 3 * len(longest)
    return [
        max(0.25, min(1, room / long_total) * length / _LINE_CHARACTERS) if length > _WRAP_FROM else None
        for length in longest
    ]


def _pages(rows: Sequence[Row], widths: Sequence[float | None]) -> Iterator[list[Row]]:
    page: list[Row] = []
    used = 0
    for row in rows:
        wrapped = [(as_cell(cell).text, width) for cell, width in zip(row, widths, strict=True) if width]
        height = max([1, *(math.ceil(len(text) / (width * _LINE_CHARACTERS)) for text, width in wrapped)])
        if page and used + height > _PAGE_LINES:
            yield page
            page, used = [], 0
        page.append(row)
        used += height
    yield page


def _row(row: Row, widths: Sequence[float | None]) -> str:
    texts = []
    for cell, width in zip(map(as_cell, row), widths, strict=True):
        text = rf"\textbf{{{escape(cell.text)}}}" if cell.bold else escape(cell.text)
        texts.append(rf"\parbox[t]{{{width:.2f}\linewidth}}{{\raggedright {text}\strut}}" if width else text)
    return " & ".join(texts) + r" \\"
