"""How much test average precision the fast search gives up against the whole grid.

python -m benchmarks.search_quality [JOBS]    (rows are kept in build/search-quality, so it resumes)
"""

import sys

import mlbench

CASES = [("lsffsl", "emotions"), ("lsffsl", "yeast"), ("lsffsl", "medical"), ("ml-gal", "emotions")]
FOLDS = 3


def main() -> None:
    jobs = int(sys.argv[1]) if sys.argv[1:] else None
    print("| algorithm | data | grid | fast | given up | fits, grid / fast | CPU seconds, grid / fast |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for algorithm, dataset in CASES:
        grid, fast = (
            mlbench.run(
                algorithm, dataset, cv=FOLDS, search=search, jobs=jobs, results="build/search-quality"
            )
            for search in ("grid", "fast")
        )
        loss = grid.average_precision - fast.average_precision
        cells = [
            *(f"{rows.average_precision.mean():.4f}" for rows in (grid, fast)),
            f"{loss.mean():+.4f} ± {loss.sem():.4f}",
            *(
                f"{grid[name].mean():,.0f} / {fast[name].mean():,.0f}"
                for name in ("search_fits", "search_cpu_seconds")
            ),
        ]
        print(f"| {algorithm} | {dataset} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
