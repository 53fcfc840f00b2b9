"""What `run`, `sweep` and `reproduce` do alike: plan, say what there is to do, and do it."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from mlbench.cli import DEBUGGING
from mlbench.experiment.experiment import Experiment
from mlbench.runner.estimate import estimate
from mlbench.runner.execution import Resources, debug, execute
from mlbench.runner.outcome import limit_reached
from mlbench.runner.plan import Plan, make_plan
from mlbench.runner.pools import n_workers
from mlbench.store.database import Store
from mlbench.store.row import Row

logger = logging.getLogger(__name__)


def run_missing(
    experiment: Experiment,
    given: dict[str, Any],
    skip_unavailable: bool = False,
    on_progress: Callable[[list[Row]], None] | None = None,
    shipped: Sequence[Row] | None = None,
) -> list[Row]:
    """Return the experiment's rows. A dry run, a shard and Ctrl-C end the command here."""
    store, is_debugged = Store(given["results"]), given.get("debug", False)
    if is_debugged and (given["scheduler"] or given["timeout"]):
        raise click.UsageError("--debug runs in this process, so it takes no --scheduler or --timeout.")
    plan = make_plan(
        experiment,
        store,
        shard=given["shard"],
        fold=given.get("fold"),
        reuse=given["reuse"] if shipped is None else shipped,
        fresh=given["fresh"] or is_debugged,
        timeout=given["timeout"],
        keep_predictions=given["predictions"],
        skip_unavailable=skip_unavailable,
    )
    if given["dry_run"]:
        click.echo("\n".join([_counts(plan), *_time_needed(plan, store, given)]))
        raise click.exceptions.Exit
    if is_debugged:
        click.get_current_context().meta[DEBUGGING] = True
        return [*plan.finished, *debug(plan)]
    logger.info(_counts(plan))
    resources = Resources(
        given["jobs"], given["scheduler"], given["timeout"], given["predictions"], given.get("started")
    )
    try:
        rows = execute(plan, store, resources, on_progress)
    except KeyboardInterrupt:
        logger.warning("Interrupted. Finished tasks are stored; the same command computes the rest.")
        raise click.exceptions.Exit(130) from None
    if given["shard"]:
        logger.info(
            f"Shard {given['shard']} is in {store.path}. Merge it with: mlbench import {store.path.parent}"
        )
        finish(rows)
    return rows


def finish(rows: list[Row]) -> None:
    n_failed = sum(bool(row.result.error) for row in rows)
    if n_failed:
        retry = "The next run tries them again"
        timed_out = any(limit_reached(row.result.error) for row in rows)
        retry += ", but after a time limit only with a higher one or --fresh." if timed_out else "."
        logger.warning(
            f"{n_failed} of {len(rows)} tasks failed; `mlbench results failures` lists them. {retry}"
        )
    raise click.exceptions.Exit(1 if n_failed else 0)


def _time_needed(plan: Plan, store: Store, given: dict[str, Any]) -> Iterator[str]:
    found = estimate(plan, store)
    if found.seconds:
        workers = 1 if given["scheduler"] else min(n_workers(given["jobs"]), len(found.seconds))
        shared = f", or {_in_words(found.on(workers))} on {workers}" if workers > 1 else ""
        yield f"By earlier rows, that takes about {_in_words(found.on(1))} on one worker{shared}."
    if found.unknown:
        counts = "; ".join(f"{label}: {n:,}" for label, n in found.unknown.items())
        start = "This leaves out tasks" if found.seconds else "There is no estimate of the time for tasks"
        yield f"{start} whose algorithm has no row on their data yet ({counts})."


def _in_words(seconds: float) -> str:
    """To two digits, which is more than an estimate knows.

    >>> _in_words(0.2), _in_words(754), _in_words(9000)
    ('1 s', '13 min', '2.5 h')
    """
    unit, size = ("h", 3600) if seconds >= 3600 else ("min", 60) if seconds >= 60 else ("s", 1)
    return f"{max(1, float(f'{seconds / size:.2g}')):,g} {unit}"


def _counts(plan: Plan) -> str:
    reused = Counter(
        row.request.label if not row.task.sweep else "sweeps" for row in plan.finished if row.origin.reused
    )
    text = f"{len(plan.tasks):,} tasks: {len(plan.finished) - reused.total():,} already stored, "
    text += f"{reused.total():,} reused, " if reused else ""
    text += f"{len(plan.missing):,} to run"
    if plan.missing_searches:
        text += f" ({len(plan.missing_searches):,} searches, at most {plan.most_fits:,} fits)"
    elif plan.missing:
        text += f" ({plan.most_fits:,} fits)"
    if reused:
        counts = "; ".join(f"{label}: {n:,}" for label, n in reused.items())
        text += f".\nRows reused from the results that ship with mlbench: {counts}"
    return f"{text}."
