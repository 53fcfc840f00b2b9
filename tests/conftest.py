import os
import pickle
from concurrent.futures import Future
from pathlib import Path

import cloudpickle
import pytest
from click.testing import CliRunner
from hypothesis import settings
from threadpoolctl import threadpool_limits

from mlbench.cli import main

SHARED = Path(__file__).parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Return a path in the folder of public data and reference figures, or skip the test."""

    def path(relative):
        if not (SHARED / relative).exists():
            pytest.skip(f"needs ../shared/{relative}")
        return SHARED / relative

    return path


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        patch.setenv("MLBENCH_CACHE", os.fspath(tmp_path_factory.mktemp("cache")))
        patch.setenv("MLBENCH_DATA", os.fspath(SHARED / "datasets"))
        patch.setenv("MLBENCH_OFFLINE", "1")
        yield


@pytest.fixture(scope="session")
def named_set(shared):
    """Load a catalogue set once, or skip the test where its files are absent."""
    from mlbench.data import load

    loaded = {}

    def get(name):
        if name != "yeast":
            shared(f"datasets/{name}")
        if name not in loaded:
            loaded[name] = load(name)
        return loaded[name]

    return get


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the real command line in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


class InlinePool:
    """Runs each job in the test's own process, which spares a test the start of a worker."""

    def capacity(self):
        return 1

    def submit(self, job, dataset):
        future = Future()
        future.set_result(pickle.loads(cloudpickle.dumps(job)).execute(dataset))
        return future

    def check(self, error):
        pass

    def close(self):
        pass


@pytest.fixture
def inline(monkeypatch):
    monkeypatch.setattr("mlbench.runner.execution.Resources.pool", lambda self: InlinePool())


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A user's folder with two small data sets and an algorithm of their own."""
    from tests.toys import RIDGE, write_data

    monkeypatch.chdir(tmp_path)
    write_data("a.npz")
    write_data("b.npz")
    Path("mine.py").write_text(RIDGE)
    return tmp_path
