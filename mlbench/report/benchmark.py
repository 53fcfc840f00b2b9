"""The leaderboard, where the user's algorithms stand in it, and the report around it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from mlbench.grouping import unique
from mlbench.measures import find_measure, in_words
from mlbench.measures.thresholds import THRESHOLDED
from mlbench.report.analysis.leaderboard import ELO_ANCHOR, GUIDING_SETS, Leaderboard, Rating
from mlbench.report.bayesian import bayesian_sentence, bayesian_table
from mlbench.report.composition import result_blocks
from mlbench.report.document import Block, Bullets, Document, Figure, Heading, Notice, Paragraph, lowered
from mlbench.report.figures.leaderboard import rank_against_time, win_rates
from mlbench.report.paper.manuscript import manuscript
from mlbench.report.rank_wording import control_warnings
from mlbench.report.tables.measures import dataset_table
from mlbench.report.tables.ranks import rank_cell
from mlbench.report.tables.table import DASH, Cell, Row, Table
from mlbench.stats import RankTests
from mlbench.words import listed

_HANDICAP = (
    "Every method was tuned on average precision, in which tied labels take their worst rank. That handicaps "
    "methods whose scores are vote counts."
)
_MOST_NAMES = 12


def leaderboard_document(board: Leaderboard) -> Document:
    """What the command prints."""
    return Document(
        board.title, [*_cautions(board), leaderboard_table(board), *_standings(board), *_bayesian(board)]
    )


def benchmark_report(board: Leaderboard, n_top: int) -> Document:
    top, lead = board.top(n_top), in_words(board.measures[0])
    among_top = board.results.only(algorithms=top)
    style = replace(
        among_top.style,
        control=next(iter(board.own), None),
        diagrams=("nemenyi",),
        layout="measures",
        rope={board.measures[0]: board.bayesian[0].rope} if board.bayesian else None,
    )
    opening: list[Block] = [*_cautions(board), *_standings(board), leaderboard_table(board)]
    figures = [
        rank_against_time_figure(board),
        Figure(
            "win-rates",
            f"The share of data sets, in per cent, on which the row's method has the better {lead}. A tie "
            "counts half.",
            partial(win_rates, board, top),
        ),
    ]
    in_order, datasets = board.results.only(algorithms=board.order), board.results.datasets
    each_set = (dataset_table(in_order, name, f"on-{lowered(name, datasets)}") for name in datasets)
    parts = [replace(among_top, style=style)]
    best = f"The best {len(top) - len(board.own)}"
    blocks = [
        *opening,
        *_bayesian(board),
        Heading("Cost, rivals and kinds of data"),
        *(figures if board.ranks[board.measures[0]].datasets else ()),
        _kinds_table(board),
        Heading(f"{best}, and {listed(board.own)}" if board.own else best),
        Notice(
            f"These were picked by their ranks on {lead}, and are ranked and tested here among themselves."
        ),
        *result_blocks(parts, [], times=False),
        Heading("Each data set"),
        *each_set,
    ]
    return Document(board.title, blocks, len(opening), partial(manuscript, parts, [], None))


def rank_against_time_figure(board: Leaderboard) -> Figure:
    return Figure(
        "rank-against-time",
        f"Average rank on {in_words(board.measures[0])} against the median CPU time of a search and fit. "
        "The line joins the methods that no faster one beats, and a name is left out where it has no room.",
        partial(rank_against_time, board),
    )


def leaderboard_table(board: Leaderboard) -> Table:
    leading, ratings = board.ranks[board.measures[0]], board.elo(board.measures[0])
    rows: list[Row] = [
        [
            str(leading.place(name)) if leading.datasets else DASH,
            Cell(f"{name}†" if name in board.ours else name, name in board.own),
            *(rank_cell(ranks, name, 1) for ranks in board.ranks.values()),
            *_elo_cells(ratings.get(name)),
            *_tuning_cells(board, name),
            f"{100 * board.win_shares[name]:.0f}%",
            _seconds(board.cpu_seconds[name]) if name in board.cpu_seconds else DASH,
        ]
        for name in board.order
    ]
    failed = [f"{name} on {listed(sets)}" for name in board.order if (sets := board.failures(name))]
    n_timed, lead = len(board.timed_datasets), in_words(board.measures[0])
    part = f"the {n_timed} data sets that ran on " if n_timed < len(board.results.datasets) else ""
    notes = [
        f"Elo: a rating from the wins on {lead} in each split, with its 95% interval; "
        f"{ELO_ANCHOR if ELO_ANCHOR in ratings else 'the mean'} has 1000. Tier: the data cannot tell a "
        "method from the first of its tier.",
        "Wins: the share of the data sets' measures on which it is best. CPU: the median seconds of a "
        f"task's search and fit, on {part}{board.machine}; a dash if it ran elsewhere.",
        _on_tuning(board),
        *_on_decisions(board),
        _HANDICAP,
        *_on_ours(board),
    ]
    if failed:
        notes.append(f"A method ranks last where it failed: {'; '.join(failed)}.")
    titles = (find_measure(each).title for each in board.measures)
    return Table(
        "leaderboard",
        "Leaderboard",
        f"Average ranks of {len(rows)} methods on {len(leading.datasets)} data sets, by "
        f"{board.results.protocol.description}; 1 is the best.",
        ["#", "Method", *titles, "Elo", "Tier", "Untuned", "Trials", "Edge", "Wins", "CPU"],
        rows,
        notes=notes,
        keys=2,
    )


def _tuning_cells(board: Leaderboard, name: str) -> list[str]:
    rank, trials, share = board.rank_with_defaults(name), board.trials(name), board.edge_share(name)
    return [
        DASH if rank is None else f"{rank:.1f}",
        "–".join(map(str, unique(trials[:1] + trials[-1:]))) or DASH,
        DASH if share is None else f"{share:.0%}",
    ]


def _cautions(board: Leaderboard) -> Iterator[Block]:
    left_out = {name: lacking for ranks in board.ranks.values() for name, lacking in ranks.left_out.items()}
    for name, lacking in left_out.items():
        yield Notice(f"The ranks leave out {name}, which has no figure for {_some(list(lacking))}.")


def _standings(board: Leaderboard) -> Iterator[Block]:
    for name in board.own:
        tests = {each: board.ranks_on(board.results.datasets, each, control=name) for each in board.measures}
        if lines := [_standing(name, measure, ranks) for measure, ranks in tests.items() if ranks.datasets]:
            yield Paragraph(
                f"Where {name} stands, and which methods it differs from by Wilcoxon's exact test with "
                f"Holm's correction (α = {board.results.style.alpha:g}):"
            )
            yield Bullets(lines)
        yield from map(Notice, unique(text for ranks in tests.values() for text in control_warnings(ranks)))


def _bayesian(board: Leaderboard) -> Iterator[Block]:
    measure = board.measures[0]
    for tests in board.bayesian:
        own = f"{lowered(tests.ranks.control, board.own)}-" if tests.ranks.control else ""
        yield Paragraph(bayesian_sentence(tests, measure))
        yield bayesian_table({measure: tests}, f"leaderboard-{own}")


def _standing(name: str, measure: str, ranks: RankTests) -> str:
    ahead, behind = ranks.differing_rivals(better=True), ranks.differing_rivals(better=False)
    found = [f"{word} than {_some(names)}" for word, names in (("worse", ahead), ("better", behind)) if names]
    n_others = len(ranks.against_control) - len(ahead) - len(behind)
    found.append(f"not separated from {'the other' if found else 'any of the'} {n_others}")
    return (
        f"{find_measure(measure).title}: place {ranks.place(name)} of {len(ranks.order)}, with an "
        f"average rank of {ranks.average_ranks[name]:.1f}. It is {'; '.join(found)}."
    )


def _on_tuning(board: Leaderboard) -> str:
    overall = "" if (share := board.edge_share()) is None else f"; over all methods it is {share:.0%}"
    return (
        f"Untuned: its average rank on {in_words(board.measures[0])} with its defaults, among the others as "
        "they are. Trials: the points that a search tried. A costly method gets fewer on larger data, and "
        "one without a grid has only the four scalings. Edge: the share of its searches that ended on an "
        f"edge of the grid that could be moved{overall}."
    )


def _on_decisions(board: Leaderboard) -> Iterator[str]:
    deciding = [name for name in board.measures if find_measure(name).reads_decisions]
    ruled = [name for name in deciding if board.has_one_rule and name in THRESHOLDED]
    if ruled:
        yield (
            f"For {listed(map(in_words, ruled))}, every method's scores are cut at one threshold, which is "
            "tuned for that measure on held-out training rows."
        )
        rows = {name: board.results.rows(algorithm=name) for name in board.own}
        if lacking := [name for name in rows if not any(row.search.thresholds for row in rows[name])]:
            yield f"There are no such scores for {listed(lacking)}, whose own decisions count."
    if others := [name for name in deciding if name not in ruled]:
        yield (
            f"For {listed(map(in_words, others))}, each method makes its own decisions, so the ranks say "
            "more about its threshold than about its scores."
        )


def _on_ours(board: Leaderboard) -> Iterator[str]:
    if not board.ours:
        return
    guided = [name for name in board.results.datasets if name in GUIDING_SETS]
    ranks = board.ranks_on([name for name in board.results.datasets if name not in guided], board.measures[0])
    if not guided:
        yield "† mlbench's own method. Its recipe was not chosen on these data sets."
    elif ranks.datasets:
        places = (f"{name} {ranks.place(name)} ({ranks.average_ranks[name]:.1f})" for name in board.ours)
        yield (
            f"† mlbench's own method, which trials on {listed(guided)} guided. The places and average ranks "
            f"on the other {len(ranks.datasets)} data sets: {', '.join(places)}."
        )
    else:
        yield "† mlbench's own method, which trials on these data sets guided."


def _kinds_table(board: Leaderboard) -> Table:
    kinds = {kind: ranks for kind, ranks in board.ranks_by_kind().items() if ranks.datasets}
    return Table(
        "ranks-by-kind",
        "Ranks by kind of data",
        f"Average ranks on {in_words(board.measures[0])}; in brackets, the number of data sets.",
        ["Method", *(f"{kind.capitalize()} ({len(ranks.datasets)})" for kind, ranks in kinds.items())],
        [[name, *(rank_cell(ranks, name, 1) for ranks in kinds.values())] for name in board.order],
    )


def _some(names: list[str]) -> str:
    return listed(names) if len(names) <= _MOST_NAMES else f"{len(names)} methods ({', '.join(names)})"


def _elo_cells(elo: Rating | None) -> list[str]:
    if not elo:
        return [DASH, DASH]
    return [f"{elo.rating:.0f} ({elo.low:.0f}{' to ' if elo.low < 0 else '–'}{elo.high:.0f})", str(elo.tier)]


def _seconds(seconds: float) -> str:
    return f"{seconds:.2f}" if seconds < 10 else f"{seconds:.0f}"
