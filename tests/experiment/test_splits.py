import hashlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlbench.data import Dataset
from mlbench.data.splits import splits_of
from mlbench.errors import InputError
from mlbench.spec.protocol import Protocol
from mlbench.studies.quick import generated


def labelled(Y):
    return Dataset("labels", np.zeros((len(Y), 1)), Y.astype(np.uint8))


@pytest.mark.parametrize("stratify", [False, True])
def test_folds_partition_the_rows_and_differ_between_repeats_and_seeds(stratify):
    dataset = generated("d", 103, 3, 4)
    splits = splits_of(dataset, Protocol.parse("2x5", stratify))
    for repeat in (splits[:5], splits[5:]):
        assert sorted(np.concatenate([split.test for split in repeat])) == list(range(103))
        assert all(sorted([*split.train, *split.test]) == list(range(103)) for split in repeat)
    digests = [split.digest for split in splits]
    assert digests == [split.digest for split in splits_of(dataset, Protocol.parse("2x5", stratify))]
    other_seed = [split.digest for split in splits_of(dataset, Protocol.parse("2x5", stratify, seed=1))]
    assert len({*digests, *other_seed}) == 20


def test_folds_follow_from_a_hash_alone():
    """Stored rows pair with new ones only while this rule holds."""
    stream = hashlib.shake_256(b'["folds", 0, 1]').digest(80)
    order = sorted(range(10), key=lambda row: int.from_bytes(stream[8 * row : 8 * row + 8], "little"))
    tests = [split.test.tolist() for split in splits_of(labelled(np.eye(10)), Protocol.parse(3))]
    assert tests == [sorted(order[fold::3]) for fold in range(3)]


def test_given_keeps_file_order_and_repeats_shuffle_only_the_training_rows():
    dataset = generated("d", 30, 3, 2)
    [own] = splits_of(dataset, Protocol.parse("given"))
    assert own.train.tolist() == list(range(20))
    orders = splits_of(dataset, Protocol.parse("3xgiven"))
    assert len({tuple(split.train) for split in (own, *orders)}) == 4
    assert all(sorted(split.train) == list(range(20)) and (split.test == own.test).all() for split in orders)


@pytest.mark.parametrize("seed", range(10))
def test_a_label_with_two_positives_lands_in_two_folds(seed):
    random = np.random.default_rng(seed)
    Y = np.zeros((60, 45))
    Y[:, :5] = random.random((60, 5)) < 0.3
    for label in range(5, 45):
        Y[random.choice(60, 2, replace=False), label] = 1
    counts = np.array(
        [Y[split.test].sum(axis=0) for split in splits_of(labelled(Y), Protocol.parse(10, True, seed))]
    )
    assert counts[:, 5:].max() == 1


def test_stratification_balances_a_large_set():
    Y = np.random.default_rng(0).random((100_000, 100)) < np.geomspace(1e-4, 0.1, 100)
    splits = splits_of(labelled(Y), Protocol.parse(10, stratify=True))
    counts = np.array([Y[split.test].sum(axis=0) for split in splits])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp([len(split.test) for split in splits]) <= 1


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        ("ten", "look like"),
        (1, "2 folds"),
        ("0x5", "1 repeat"),
        ("9999x10", "limit"),
        (11, "too few"),
        ("given", "no given"),
    ],
)
def test_impossible_protocols_are_refused(cv, message):
    with pytest.raises(InputError, match=message):
        splits_of(labelled(np.eye(10)), Protocol.parse(cv))


@pytest.mark.parametrize("stratify", [False, True])
def test_a_hold_out_tests_on_its_share(stratify):
    dataset = generated("d", 200, 2, 12)
    splits = splits_of(dataset, Protocol.parse("5x0.3", stratify))
    assert [(split.repeat, split.fold, len(split.test)) for split in splits] == [
        (n, 1, 60) for n in range(1, 6)
    ]
    assert all(sorted([*split.train, *split.test]) == list(range(200)) for split in splits)
    assert len({split.digest for split in splits}) == 5
    gaps = [
        np.abs(dataset.Y[split.test].sum(axis=0) - 0.3 * dataset.Y.sum(axis=0)).mean() for split in splits
    ]
    assert (np.mean(gaps) < 1.5) == stratify


@given(
    st.lists(st.integers(1, 12), min_size=4, max_size=25),
    st.sampled_from(["2x4", "2x0.3", "0.9"]),
    st.booleans(),
)
def test_no_group_is_on_both_sides_and_no_side_is_empty(sizes, cv, stratify):
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    dataset = replace(generated("d", len(groups), 2, 3), groups=groups)
    protocol = Protocol.parse(cv, stratify)
    splits = splits_of(dataset, protocol)
    for split in splits:
        assert not set(groups[split.train]) & set(groups[split.test])
        assert 0 < len(split.test) == len(groups) - len(split.train) < len(groups)
        wanted = len(groups) * (protocol.test_share or 1 / 4)
        assert abs(len(split.test) - wanted) <= 2 * max(sizes)
    if not protocol.test_share:
        assert sorted(np.concatenate([split.test for split in splits[:4]])) == list(range(len(groups)))


def test_a_given_split_that_parts_a_group_is_refused():
    dataset = replace(generated("d", 30, 2, 3), groups=np.arange(30) % 4)
    with pytest.raises(InputError, match="4 of its groups on both sides"):
        splits_of(dataset, Protocol.parse("given"))


def test_a_run_on_a_published_split_that_overlaps_says_so(cli, named_set):
    named_set("genbase")
    done = cli("run", "--algo", "prior", "--dataset", "genbase", "--cv", "given", "--dry-run")
    assert done.stderr.count("also trains on 1 of its 199 test rows") == 1
