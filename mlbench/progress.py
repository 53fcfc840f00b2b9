"""The progress bar, with the time that is left. In a log file it writes a line a minute at most."""

import sys

from tqdm import tqdm


def progress_bar(total: int, unit: str = "jobs", is_shown: bool = True) -> tqdm:
    in_terminal = sys.stderr.isatty()
    layout = "{percentage:3.0f}% |{bar}| {n_fmt}/{total_fmt} {unit}, {elapsed} gone, {remaining} left"
    return tqdm(
        total=total,
        unit=unit,
        bar_format=layout,
        smoothing=0,
        miniters=1,
        mininterval=0.1 if in_terminal else 60,
        disable=not is_shown,
    )
