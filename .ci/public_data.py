"""Lay out ../shared as the tests expect it: the catalogue's data sets, and the reference figures."""

import shutil
from pathlib import Path

from mlbench.data import catalogue, download
from mlbench.writing import Writer

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"

if not (SHARED / "reference").exists():
    shutil.copytree(ROOT / "tests" / "reference", SHARED / "reference")
for name, entry in catalogue.entries().items():
    # yeast ships with the package, and no test reads the very large mediamill.
    if name not in ("yeast", "mediamill") and not (SHARED / "datasets" / name).exists():
        download.copy_to(SHARED / "datasets", entry, Writer())
        print(f"{name}: ready")
