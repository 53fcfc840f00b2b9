"""Writes the indexes of the algorithms and steps, and the stub of `mlbench.algorithms`."""

from mlbench.algorithms.registry import ALGORITHMS, generated_stub
from mlbench.steps.registry import STEPS

if __name__ == "__main__":
    for registry in (ALGORITHMS, STEPS):
        registry.path.write_text(registry.generated_index(), encoding="utf-8", newline="\n")
    ALGORITHMS.path.with_name("__init__.pyi").write_text(generated_stub(), encoding="utf-8", newline="\n")
