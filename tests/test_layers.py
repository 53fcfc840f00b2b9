"""Imports point one way, and reports load no machine-learning library."""

import ast
import subprocess
import sys
from pathlib import Path

import mlbench

PACKAGE = Path(mlbench.__file__).parent
# Whatever is not listed, such as errors.py, lies below them all.
LAYERS = [
    "spec",
    "user_code",
    "data",
    "algorithms",
    "steps",
    "measures",
    "stats",
    "experiment",
    "model",
    "store",
    "runner",
    "report",
    "studies",
    "api",
    "cli",
]


def height(module):
    part = [*module.split("."), ""][1]
    return LAYERS.index(part) if part in LAYERS else -1


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def modules():
    paths = (
        path for path in PACKAGE.rglob("*.py") if path.parent != PACKAGE or not path.stem.startswith("__")
    )
    return {".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path for path in paths}


def test_no_module_imports_from_a_layer_above_it():
    wrong = [
        (module, imported)
        for module, path in modules().items()
        for imported in imports_of(path)
        if imported.startswith("mlbench.") and height(imported) > height(module)
    ]
    assert not wrong


def test_the_store_the_analysis_and_reports_load_neither_scikit_learn_nor_numba():
    names = [name for name in modules() if name.split(".")[1] in ("experiment", "store", "report")]
    code = f"import sys, mlbench.api, {', '.join(names)}; print({{'sklearn', 'numba'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_an_algorithm_is_imported_when_it_is_used():
    code = (
        "import sys; from mlbench.algorithms import MLkNN;"
        "from mlbench.algorithms.registry import ALGORITHMS;"
        "modules = {each.module for each in ALGORITHMS.index.values()};"
        "print({name for name in modules if f'mlbench.algorithms.{name}' in sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'neighbours.ml_knn'}\n"
