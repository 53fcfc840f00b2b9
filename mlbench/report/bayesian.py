"""The Bayesian tests in a report: sentences, a table and plots. A single measure may be called ""."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from mlbench.grouping import grouped
from mlbench.measures import file_name, find_measure, in_words
from mlbench.report.analysis.bayesian import BayesianTests
from mlbench.report.document import Block, Bullets, Figure
from mlbench.report.figures.curves import in_figures
from mlbench.report.figures.posteriors import posteriors
from mlbench.report.rank_wording import dataset_count
from mlbench.report.tables.table import Cell, Row, Section, Table
from mlbench.words import listed

NO_TEST = (
    "The Bayesian tests need two algorithms with results on two data sets, "
    "or on two folds or random splits of one."
)
_RELATIONS = {"better": "better than", "equal": "practically equal to", "worse": "worse than"}


def bayesian_blocks(
    by_measure: Mapping[str, BayesianTests], prefix: str = "", drawn: Sequence[str] | None = None
) -> list[Block]:
    """`drawn` names the measures that get plots; by default all do."""
    sentences = [bayesian_sentence(tests, measure) for measure, tests in by_measure.items()]
    return [
        Bullets(sentences),
        bayesian_table(by_measure, prefix),
        *bayesian_figures(by_measure, prefix, drawn),
    ]


def bayesian_sentence(tests: BayesianTests, measure: str = "") -> str:
    """What can be said with a probability of at least 1 - α."""
    which = f" in {in_words(measure)}" if measure else ""
    lead = f"Where differences of up to {tests.rope:g}{which} count as none,"
    if len(tests.pairs) == 1:
        [((first, second), chances)] = tests.pairs.items()
        better, equal, worse = map(_chance, chances.as_dict().values())
        return (
            f"{lead} the probability that {first} is better than {second} is {better}, "
            f"that they are practically equal {equal}, and that it is worse {worse}."
        )
    by_verdict = grouped(tests.pairs, tests.verdict)
    rivals = {verdict: [second for _, second in pairs] for verdict, pairs in by_verdict.items()}
    sure, decided = (
        f"a probability of at least {1 - tests.ranks.alpha:g}",
        [v for v in _RELATIONS if v in rivals],
    )
    if not decided:
        return f"{lead} no comparison is decided with {sure}."
    if tests.ranks.control:
        found = "; ".join(f"{_RELATIONS[verdict]} {listed(rivals[verdict])}" for verdict in decided)
        rest = (
            f" Against {listed(rivals['undecided'])} the data do not decide." if "undecided" in rivals else ""
        )
        return f"{lead} {tests.ranks.control} is, with {sure}, {found}.{rest}"
    found = listed(f"{_RELATIONS[verdict]} the next in {len(rivals[verdict])}" for verdict in decided)
    return (
        f"{lead} an algorithm is, with {sure}, {found} of the {len(tests.pairs)} pairs of neighbours in rank."
    )


def bayesian_table(by_measure: Mapping[str, BayesianTests], prefix: str = "") -> Table:
    first = next(iter(by_measure.values()))
    control = first.ranks.control

    def row(tests: BayesianTests, pair: tuple[str, str]) -> Row:
        chances, verdict = tests.pairs[pair].as_dict(), tests.verdict(pair)
        cells = (Cell(f"{chance:.3f}", outcome == verdict) for outcome, chance in chances.items())
        return [*(pair[1:] if control else pair), *cells]

    sections = [
        Section(
            f"{find_measure(measure).title}, rope {tests.rope:g}" if measure else f"Rope {tests.rope:g}",
            [row(tests, pair) for pair in tests.pairs],
        )
        for measure, tests in by_measure.items()
    ]
    return Table(
        f"{prefix}bayesian",
        _test_name(first),
        f"The probabilities that {control or 'the first'} is better by more than the rope, within the rope, "
        f"and worse; in bold from {1 - first.ranks.alpha:g}.",
        [*(["Rival"] if control else ["First", "Second"]), "Better", "Equal", "Worse"],
        [],
        sections=sections,
        keys=1 if control else 2,
    )


def bayesian_figures(
    by_measure: Mapping[str, BayesianTests], prefix: str = "", drawn: Sequence[str] | None = None
) -> Iterator[Figure]:
    for measure, tests in by_measure.items():
        if drawn is not None and measure not in drawn:
            continue
        subject = f"{find_measure(measure).title}: posteriors" if measure else "Posteriors"
        if tests.is_over_folds:
            caption = (
                f"{subject} of the first algorithm's mean lead, by the {_test_name(tests)}. The grey band "
                f"is the rope, ±{tests.rope:g}. Above are the probabilities of worse, equal and better."
            )
        else:
            caption = (
                f"{subject} of the {_test_name(tests)} over {dataset_count(tests.ranks)}, with a rope of "
                f"{tests.rope:g}. Each corner gives the share of the draws that lie nearest to it."
            )
        name = f"{prefix}bayesian" + (f"-{file_name(measure)}" if measure else "")
        for number, pairs in enumerate(in_figures(list(tests.pairs)), 1):
            draw = partial(posteriors, {pair: tests.pairs[pair] for pair in pairs}, tests.rope)
            yield Figure(name + (f"-{number}" if number > 1 else ""), caption, draw)


def _test_name(tests: BayesianTests) -> str:
    return "Bayesian correlated t-test" if tests.is_over_folds else "Bayesian signed-rank test"


def _chance(chance: float) -> str:
    """Never 0 or 1, which would claim certainty."""
    return "below 0.01" if chance < 0.01 else "above 0.99" if chance > 0.99 else f"{chance:.2f}"
