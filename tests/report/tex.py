"""Compiling LaTeX, and measuring the PDF that comes out."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

CLASSES = {
    "article": ("", "article", "plain"),
    "ieee": ("conference", "IEEEtran", "IEEEtran"),
    "acm": ("sigconf", "acmart", "ACM-Reference-Format"),
    "lncs": ("", "llncs", "splncs04"),
}


def output_of(program, *arguments, folder="."):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    result = subprocess.run([program, *arguments], cwd=folder, capture_output=True)
    text = result.stdout.decode(errors="replace")
    assert result.returncode == 0, text[-2000:]
    return text


def compiled(name, folder=".", engine="pdflatex"):
    """The log."""
    return output_of(engine, "-interaction=nonstopmode", "-halt-on-error", name, folder=folder)


def require_class(name):
    if (
        not shutil.which("kpsewhich")
        or subprocess.run(["kpsewhich", f"{name}.cls"], capture_output=True).returncode
    ):
        pytest.skip(f"needs {name}.cls")


def paper(template, body):
    options, name, style = CLASSES[template]
    require_class(name)
    return (
        rf"\documentclass[{options}]{{{name}}}\usepackage{{booktabs,graphicx}}\bibliographystyle{{{style}}}"
        rf"\begin{{document}}\title{{T}}\author{{}}\date{{}}\maketitle {body} \end{{document}}"
    )


def box_warnings(log):
    return re.findall(r"^(?:Overfull|Underfull \\hbox|.*Float too large).*", log, re.MULTILINE)


def sizes_of(pattern, pdf):
    """The size in points of each piece of text that matches."""
    root = ElementTree.fromstring(
        output_of("pdftohtml", "-xml", "-i", "-stdout", "-zoom", "3", "-noroundcoord", pdf)
    )
    sizes = {font.get("id"): float(font.get("size")) / 3 for font in root.iter("fontspec")}
    return [
        sizes[text.get("font")] for text in root.iter("text") if re.search(pattern, "".join(text.itertext()))
    ]
