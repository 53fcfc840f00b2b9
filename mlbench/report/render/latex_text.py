"""Text in LaTeX: making it print as it reads, and knowing beforehand how wide it will be."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from mlbench.report.page import ANY_PAGE, Page
from mlbench.report.tables.table import Cell, one_line, without_controls

THIN_SPACE = "\u2009"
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
    **{"↑": r"\uparrow", "↓": r"\downarrow", "→": r"\rightarrow", "←": r"\leftarrow", "∈": r"\in"},
    **{"●": r"\bullet", "○": r"\circ", "≥": r"\geq", "≤": r"\leq", "≈": r"\approx", "≠": r"\neq"},
}
_REPLACEMENTS = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        **{character: f"\\ensuremath{{{command}}}" for character, command in _MATH.items()},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"},
        **{'"': r"\texttt{\char34}", "–": r"\textendash{}", "—": r"\textemdash{}", "\xa0": "~"},
        **{"…": r"\dots{}", THIN_SPACE: r"\,"},
        # After \\ or \item, a bare [ or * would be read as part of the command.
        **{"[": "{[}", "]": "{]}", "*": "{*}"},
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+")

TABLE_SIZE = 8
# Widths in ems, rounded up from Computer Modern's. Times is nowhere wider, beyond rounding.
_EMS = {
    character: width
    for width, characters in {
        0.17: THIN_SPACE,
        0.28: "il.,:;'|![]",
        0.34: " -fj",
        0.40: "rst()I⁰¹²³⁴⁵⁶⁷⁸⁹",
        0.45: "cez",
        0.50: "0123456789ago_/*–$^~{}\\",
        0.56: "bdhknpquvxySJ↑↓●○⁻?",
        0.73: "wBCEFLPTZ",
        0.84: "ADGHKNOQRUVXYm%#&@+=<>±−×∈",
    }.items()
    for character in characters
}
_WIDEST = 1.05


def escape(text: str) -> str:
    r"""Make text print as it reads.

    >>> print(escape("50% of a_b ± χ²"))
    50\% of a\_b \ensuremath{\pm} \ensuremath{\chi}\textsuperscript{2}
    """
    return _escaped(one_line(text))


def _escaped(text: str) -> str:
    text = text.replace("α = ", "α\xa0=\xa0").replace(" ∈ ", "\xa0∈\xa0")
    text = _LIGATURE.sub(r"\1{}", unicodedata.normalize("NFC", text).translate(_REPLACEMENTS))
    return _SUPERSCRIPTS.sub(
        lambda run: rf"\textsuperscript{{{_escaped(unicodedata.normalize('NFKC', run[0]))}}}", text
    )


@lru_cache(maxsize=50_000)
def _ems(text: str) -> float:
    return sum(_EMS.get(character, _WIDEST) for character in text)


def needs_xelatex(latex: str) -> bool:
    return any(unicodedata.east_asian_width(character) in "WF" for character in set(latex))


@dataclass(frozen=True)
class Typesetter:
    """Sets text for one page. `forms` has labels' LaTeX forms, which alone are not escaped."""

    page: Page = ANY_PAGE
    forms: Mapping[str, str] = field(default_factory=dict)

    def text(self, text: str) -> str:
        """Escape the text, but for the labels that stand in it as whole words. Spaces at its ends stay."""
        text = without_controls(text)
        if not self.forms:
            return _escaped(text)
        parts = self._labels.split(text)
        return "".join(self._form(part) if index % 2 else _escaped(part) for index, part in enumerate(parts))

    def width(self, cell: Cell) -> float:
        """In points at the size of a table, and rather too much than too little."""
        text = one_line(cell.text)
        if self.forms.get(text):
            text = re.sub(r"[${}^_]", "", re.sub(r"\\(text|math)[a-z]+", "", self.forms[text]))
            text = re.sub(r"\\[A-Za-z]+", "X", re.sub(" ?([=+<>]) ?", r" \1 ", text))
        ems = _ems(text)
        if self.page.is_times:
            return TABLE_SIZE * ems * (1.07 if cell.bold and not text.lstrip(".")[:1].isdigit() else 1)
        # Computer Modern is drawn wider at small sizes, and wider still in bold.
        return TABLE_SIZE * ems * 1.063 * (1.153 if cell.bold else 1)

    def _form(self, label: str) -> str:
        return f"{{{self.forms[label]}}}" if self.forms[label] else _escaped(label)

    @cached_property
    def _labels(self) -> re.Pattern[str]:
        """The longest first, so that a label without a form shields a shorter one within it."""
        labels = "|".join(map(re.escape, sorted(self.forms, key=len, reverse=True)))
        return re.compile(rf"(?<![\w-])({labels})(?![\w-])")
