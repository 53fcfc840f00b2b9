"""From a table to a model: cross-validate the candidates and `prior`, and fit the best on all rows."""

import logging
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import closing, redirect_stdout
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from mlbench import __version__, devices
from mlbench.algorithms.entry import libraries_of
from mlbench.arrays import Array
from mlbench.data.columns.coding import Coding
from mlbench.data.dataset import Dataset
from mlbench.data.folds import n_units
from mlbench.data.splits import Split
from mlbench.digests import seed_from
from mlbench.errors import Failure, InputError
from mlbench.experiment.assembly import assemble
from mlbench.experiment.cell import Cell
from mlbench.experiment.method import Method
from mlbench.experiment.settings import Options
from mlbench.machine import installed
from mlbench.measures import LabelCounts, checked_prediction, find_measure
from mlbench.model import probes, summary
from mlbench.model.decisions import deciding
from mlbench.model.estimators import check
from mlbench.model.file.names import OwnCode
from mlbench.model.file.training_rows import holds_training_rows
from mlbench.model.model import Model
from mlbench.model.search import search
from mlbench.model.trained import TrainedModel
from mlbench.progress import progress_bar
from mlbench.runner.execution import Resources
from mlbench.runner.jobs import Job, Outcome
from mlbench.runner.tasks import check_unknown
from mlbench.spec.notation import format_parameters, plain
from mlbench.spec.protocol import Protocol
from mlbench.stats.estimate import HeldOut, Predicted, estimate
from mlbench.user_code import UserCode

logger = logging.getLogger(__name__)

MEASURES = (
    "macro_auc",
    "macro_average_precision",
    "macro_f1",
    "micro_f1",
    "average_precision",
    "ranking_loss",
    "one_error",
    "coverage",
    "hamming_loss",
)
FOLDS = 5
ONE_FOLD_ABOVE = 20_000  # rows, a fifth of which give a narrow interval already
_WORKERS_FROM_SECONDS = 5


class Training(NamedTuple):
    """The model, and the held-out predictions of its algorithm."""

    model: TrainedModel
    held_out: HeldOut
    predicted: Predicted


@dataclass(frozen=True, eq=False, kw_only=True)
class _TunedJob(Job):
    """Searches and fits. It gives the prediction for the `test` rows, or without any the model."""

    test: Array | None = None

    def _run(self, training: Dataset, dataset: Dataset) -> Outcome:
        chosen = search(self.method, training, self.scaling, self.seed).parameters if self.method.grid else {}
        model = Model(self.method, self.scaling, self.seed, chosen).fit(training)
        if self.test is None:
            return Outcome(model)
        shape = len(self.test), dataset.Y.shape[1]
        scores, labels = checked_prediction(*model.predict(dataset.X[self.test]), shape)
        return Outcome(Predicted(scores, labels.astype(np.uint8)))


def candidates(options: Options) -> list[Cell]:
    """One for each algorithm, checked. Unlike in a run, an algorithm with a grid is searched by default."""
    [comparison] = assemble(None, replace(options, algorithms=options.algorithms or ["auto"])).comparisons
    devices.check()
    cells = []
    for cell in comparison.cells():
        method = cell.method
        if options.settings.get("search") is None and method.search == "none":
            method = replace(method, search="fast")
        check(method := deciding(method, has_rivals=len(comparison.methods) > 1))
        protocol = _protocol(cell.data.dataset, options.settings.get("cv"), cell.protocol.seed)
        cells.append(replace(cell, column=method, protocol=protocol))
        check_unknown(cells[-1])
    return cells


def _protocol(dataset: Dataset, cv: Any, seed: int) -> Protocol:
    if cv is None:
        n_rows = len(dataset.Y)
        cv = 1 / FOLDS if n_rows > ONE_FOLD_ABOVE else np.clip(n_units(n_rows, dataset.units), 2, FOLDS)
    return Protocol.parse(cv, not Protocol.parse(cv).is_given, seed)


def coding_of(cell: Cell) -> tuple[Coding, str | Sequence[str] | None]:
    """How new rows are coded, and which variables of a MATLAB or NumPy file hold them."""
    if (coding := cell.data.dataset.coding) is None:
        raise InputError(f"{cell.data.name} has no named columns to find in new rows. Train on a DataFrame.")
    return coding, None if cell.data.entry else cell.data.features


def train(cells: Sequence[Cell], resources: Resources) -> Training:
    first, dataset = cells[0], cells[0].data.dataset
    coding_of(first)
    splits = first.data.splits(first.protocol)
    held_out = _held_out(dataset, splits)
    # With one label, every ranking of a row's labels is perfect.
    select = first.method.select
    select = "macro_auc" if dataset.Y.shape[1] == 1 and select == "average_precision" else select
    labels = [cell.method.label for cell in cells]
    logger.info("Testing %s by %s.", ", ".join(labels), first.protocol.description)
    with progress_bar(len(cells) * len(splits) + 1, "fits") as bar:
        *outcomes, prior = _cross_validated(cells, splits, resources, bar)
        working, failures = _sorted_out(cells, outcomes)
        found = estimate(
            held_out,
            [predicted for _, predicted in working],
            _joined(prior),
            select,
            list(dict.fromkeys((*MEASURES, select))),
            seed_from(first.protocol.seed, "bootstrap"),
        )
        winner, predicted = working[found.winner]
        model = fit(winner)
        bar.update()
    judged_by = [select, "hamming_loss" if predicted.scores is None else "macro_auc"]
    estimated = {
        "cv": first.protocol.description,
        "held_out_rows": len(np.unique(np.concatenate([split.test for split in splits]))),
        "held_out_groups": int(held_out.units.max()) + 1,
        "select": str(select),
        "higher_is_better": find_measure(select).higher_is_better,
        "failed": failures,
        **summary.of_estimate(found, [cell.method.label for cell, _ in working], judged_by),
        **summary.of_labels(dataset, held_out, predicted, model.predictor),
    }
    return Training(replace(model, summary=model.summary | estimated), held_out, predicted)


def fit(cell: Cell) -> TrainedModel:
    """The method, tuned and trained on all rows. It has no estimate."""
    method, dataset = cell.method, cell.data.dataset
    coding, variables = coding_of(cell)
    logger.info("Training %s on all %s rows.", method.label, f"{len(dataset.Y):,}")
    outcome = _executed_here(_job(cell, method), dataset)
    if failure := _failure(method, [outcome]):
        raise Failure(failure)
    model: Model = outcome.value
    if model.parameters:
        logger.info("The search chose %s.", format_parameters(model.parameters))
    own = OwnCode.named(_own_code(method))
    facts = {
        "algorithm": method.label,
        "chosen": plain(model.parameters),
        "parameters": _finite(plain(model.parameters_)),
        "revision": method.revision(model.parameters),
        "own_code": [each.reference or each.title for each in method.own_classes({})],
        "data": cell.data.name,
        "rows": len(dataset.Y),
        "scale": cell.scaling,
        "columns": summary.of_columns(dataset, coding),
        "embedding": asdict(coding.embedding) if coding.embedding else None,
        "holds_training_rows": holds_training_rows(model.estimator_) or (None if own.members else False),
        "versions": {"mlbench": __version__, **installed(_libraries(cell))},
    }
    rows = probes.invent(dataset, coding)
    return TrainedModel(facts, model.predictor_, coding, dataset.label_names, variables, rows, own=own)


def _job(cell: Cell, method: Method, split: Split | None = None) -> _TunedJob:
    place = (split.repeat, split.fold) if split else ()
    return _TunedJob(
        method=method,
        data_key=cell.data.key,
        protocol=cell.protocol,
        scaling=cell.scaling,
        seed=seed_from(cell.protocol.seed, method.name_for_seeds, *place),
        train=split.train if split else np.arange(len(cell.data.dataset.Y)),
        test=split.test if split else None,
    )


def _held_out(dataset: Dataset, splits: Sequence[Split]) -> HeldOut:
    rows = np.concatenate([split.test for split in splits])
    numbers = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
    units = rows if dataset.units is None else dataset.units[rows]
    return HeldOut(
        dataset.truth[rows], numbers, np.unique(units, return_inverse=True)[1], LabelCounts.of(dataset.truth)
    )


def _cross_validated(
    cells: Sequence[Cell], splits: Sequence[Split], resources: Resources, bar: tqdm
) -> list[list[Outcome]]:
    """The outcome on each split, for each candidate and then for `prior`."""
    dataset = cells[0].data.dataset
    # Split by split, so that the first fits tell how long all will take.
    jobs = [_job(cell, cell.method, split) for split in splits for cell in cells]
    outcomes = {}
    for number, outcome in _executed(jobs, dataset, resources):
        outcomes[number] = outcome
        bar.update()
    each = [[outcomes[n] for n in range(start, len(jobs), len(cells))] for start in range(len(cells))]
    return [*each, [_job(cells[0], Method.parse("prior"), split).run(dataset) for split in splits]]


def _executed(jobs: Sequence[Job], dataset: Dataset, resources: Resources) -> Iterator[tuple[int, Outcome]]:
    """Jobs run in this process until it is plain that the work is long, and then in workers."""
    start, n_done = time.perf_counter(), 0
    while n_done < len(jobs):
        yield n_done, _executed_here(jobs[n_done], dataset)
        n_done += 1
        spent, n_left = time.perf_counter() - start, len(jobs) - n_done
        if resources.jobs != 1 and n_left > 1 and spent * min(1, n_left / n_done) > _WORKERS_FROM_SECONDS:
            break
    if n_done == len(jobs):
        return
    with closing(resources.pool()) as pool:
        futures = {pool.submit(jobs[number], dataset): number for number in range(n_done, len(jobs))}
        for future in as_completed(futures):
            yield futures[future], future.result()


def _executed_here(job: Job, dataset: Dataset) -> Outcome:
    """As in a worker: on one thread, so that cores change no figure, and with prints kept out of results."""
    with redirect_stdout(sys.stderr):
        job.warm_up(dataset)
        with threadpool_limits(1), devices.one_thread():
            return job.execute(dataset)


def _sorted_out(
    cells: Sequence[Cell], outcomes: Sequence[Sequence[Outcome]]
) -> tuple[list[tuple[Cell, Predicted]], dict[str, str]]:
    """The candidates that worked on every split, and why each other one failed."""
    working, failures = [], {}
    for cell, own in zip(cells, outcomes, strict=True):
        if failure := _failure(cell.method, own):
            failures[cell.method.label] = failure
        else:
            working.append((cell, _joined(own)))
    if not working:
        raise Failure("\n".join(failures.values()))
    for failure in failures.values():
        logger.warning("%s", failure)
    return working, {label: failure.partition("\n")[0] for label, failure in failures.items()}


def _failure(method: Method, outcomes: Sequence[Outcome]) -> str:
    """Pass on any warnings, and say what went wrong, if anything did."""
    for warning in dict.fromkeys(warning for outcome in outcomes for warning in outcome.warnings):
        logger.warning("Warning: %s: %s", method.label, warning)
    failed = (f"{method.label} failed: {each.error}\n{each.traceback}" for each in outcomes if each.error)
    return next(failed, "").strip()


def _joined(outcomes: Sequence[Outcome]) -> Predicted:
    scores, labels = zip(*(outcome.value for outcome in outcomes), strict=True)
    return Predicted(None if scores[0] is None else np.vstack(scores), np.vstack(labels))


def _own_code(method: Method) -> Iterator[UserCode | type]:
    for code in (own.code for own in method.own_classes({}) if own.code):
        if isinstance(code, UserCode):
            yield code
        else:
            parts = code.estimator.get_params().values() if hasattr(code.estimator, "get_params") else ()
            yield from (type(part) for part in (code.estimator, *parts) if hasattr(part, "fit"))


def _libraries(cell: Cell) -> list[str]:
    return [*libraries_of(getattr(cell.method.algorithm, "extra", "")), *cell.footprint.libraries]


def _finite(value: Any) -> Any:
    """JSON has no infinity."""
    if isinstance(value, dict):
        return {name: _finite(part) for name, part in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return repr(value) if isinstance(value, float) and not np.isfinite(value) else value
