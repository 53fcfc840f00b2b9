"""Comparisons of any size, with real names and made-up figures."""

from functools import partial

import numpy as np

from mlbench.report.analysis.results import Results
from mlbench.report.composition import result_blocks
from mlbench.report.document import Document
from mlbench.report.paper.manuscript import manuscript
from mlbench.spec.protocol import Protocol
from mlbench.spec.style import Style
from tests.toys import entry_of, made_up

ALGORITHMS = [
    "Ours",
    "ML-kNN",
    "OMKMC-GK-EW",
    "br[base=logistic,C=0.5]",
    "LLSF-DL",
    "BR",
    "AdaBoost.MH",
    "LIFT",
    "ECC",
]
ALGORITHMS += [
    f"{name} {number}" for number in range(4) for name in ("RAkEL", "MLNB-PCA", "WMW", "Kernel LSQ")
]
ALGORITHMS += [f"M{number}" for number in range(45 - len(ALGORITHMS))]
DATASETS = ["gpositivepseaac", "tmc2007-500", "chd_49", "yeast", *(f"set {number}" for number in range(23))]


def results(n_algorithms, n_datasets, **style):
    random, protocol = np.random.default_rng(0), Protocol.parse(3)
    entries = {}
    for dataset in DATASETS[:n_datasets]:
        for place, name in enumerate(ALGORITHMS[:n_algorithms]):
            values = 0.8 - 0.3 * place / n_algorithms + random.normal(0, 0.05) + random.normal(0, 0.01, 3)
            entries[dataset, name] = entry_of(made_up(dataset, name, values.tolist()))
    return Results("", protocol, Style(**{"measures": ("f1",), "control": "Ours", **style}), entries)


def document(*parts):
    return Document(
        "Results", result_blocks(parts, [], times=False), manuscript=partial(manuscript, parts, [], None)
    )
