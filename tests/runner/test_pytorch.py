"""Users' PyTorch classes and `--device`. A GPU is played by mocks."""

import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from mlbench import clock, devices
from mlbench.arrays import from_tensor
from tests.toys import figures, parsed

PLAIN = """
import os, sys
from pathlib import Path

class Plain:
    def __init__(self, error=""):
        self.error = error

    def fit(self, X, Y):
        was_imported, gpus = "torch._dynamo" in sys.modules, os.getenv("CUDA_VISIBLE_DEVICES")
        import torch
        with open(Path(__file__).with_name("fits.log"), "a") as log:
            print(os.getpid(), torch.get_num_threads(), was_imported, gpus, file=log)
        if self.error:
            raise torch.OutOfMemoryError(f"{self.error} out of memory. Tried to allocate 2 GiB.")
        self.net = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(X.shape[1], Y.shape[1])).double()
        optimizer, self.objective_ = torch.optim.Adam(self.net.parameters(), 0.1), []
        for _ in torch.utils.data.DataLoader(range(5), num_workers=1):
            self.objective_.append((self.decision_function(X) - torch.tensor(Y)).square().mean())
            self.objective_[-1].backward()
            optimizer.step()
        torch.set_num_threads(2)

    def decision_function(self, X):
        import torch
        return self.net(torch.tensor(X))

    def predict(self, X):
        return self.decision_function(X) > 0.5
"""
RUN = ("run", "--dataset", "a.npz", "--cv", 3, "--algo")


@pytest.fixture
def torch(project):
    Path("plain.py").write_text(PLAIN)
    module = pytest.importorskip("torch", reason="needs the extra deep")
    before = module.get_num_threads()
    module.set_num_threads(1)
    yield module
    module.set_num_threads(before)


@pytest.fixture
def gpus(torch, monkeypatch):
    """Two GPUs, on which every look finds one more allocation."""
    cuda, counts = Mock(), ({"allocation.all.allocated": n} for n in range(1000))
    cuda.device_count.return_value, cuda.get_device_name.return_value = 2, "Mock 100"
    cuda.memory_stats.side_effect = counts
    monkeypatch.setattr(devices, "_gpus", lambda: {"cuda": cuda})
    return cuda


@pytest.mark.slow
def test_a_plain_class_works_as_written_in_one_ready_worker_with_one_thread(torch, cli, request):
    both = ("plain.py:Plain", "deep-mlp[epochs=2]", "--device", "cpu")
    assert "Warning" not in cli(*RUN, *both, "--jobs", 1).stderr
    [line] = set(Path("fits.log").read_text().splitlines())
    assert line.split()[1:] == ["1", "True", "-1"]
    assert cli("results", "log", "--algo", "deep-mlp").stdout.count("epoch 1: loss") == 3
    request.getfixturevalue("inline")  # another process, and the methods in another order
    cli(*RUN, both[1], both[0], *both[2:], "--results", "other")
    assert figures(cli) == figures(cli, "--results", "other")


def test_tensors_of_any_kind_become_arrays(torch):
    values = torch.tensor([[0.5, 0.0]], requires_grad=True)
    for tensor in (values, values.bfloat16(), values.to_sparse(), list(values)):
        assert np.asarray(from_tensor(tensor)).tolist() == [[0.5, 0.0]]


def test_a_gpu_that_is_not_there_is_refused_before_any_fit(torch, cli, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert "finds no cuda device" in cli(*RUN, "plain.py:Plain", "--device", "cuda", status=2).output
    assert not Path("fits.log").exists() and devices.chosen.name == "auto"


def test_workers_take_the_gpus_in_turn(torch, gpus, monkeypatch):
    from mlbench.runner.pools import LocalPool

    monkeypatch.setattr(torch, "cuda", gpus)
    monkeypatch.setattr(devices, "_first_step", lambda device: None)
    for worker in LocalPool(3, None)._workers:
        monkeypatch.setattr(devices, "chosen", worker.device)
        devices.start()
    assert [str(call.args[0]) for call in gpus.set_device.call_args_list] == ["cuda:0", "cuda:1", "cuda:0"]


def test_the_clock_is_read_after_the_gpu_has_finished(gpus, monkeypatch):
    monkeypatch.setattr(clock.time, "perf_counter", lambda: 10.0 * gpus.synchronize.call_count)
    assert clock.since(clock.now()).wall == pytest.approx(10)
    assert clock.now().wall + clock._paused.wall == pytest.approx(30)


def test_a_row_records_its_gpu_and_its_times_stand_apart(cli, inline, request, project):
    cli(*RUN, "br")
    request.getfixturevalue("gpus")
    cli(*RUN, "plain.py:Plain")
    found = {row["algorithm"]: row["device"] for row in parsed(cli("export").stdout)}
    assert found == {"br": "cpu", "Plain": "cuda: Mock 100"}
    cli("export", "--out", "rows.csv")
    cli("import", "rows.csv", "--results", "copy")
    cli("report", "--results", "copy", "--out", "report", "--figures", "svg")
    times = [path.read_text(encoding="utf-8") for path in sorted(Path("report/tables").glob("times*.md"))]
    assert ["Mock 100" in table for table in times] == [False, True]
    assert all("\n| a " in table for table in times)


def test_running_out_of_gpu_memory_fails_its_task_with_advice(gpus, cli, inline):
    cli(*RUN, "Big=plain.py:Plain[error=CUDA]", "plain.py:Plain", status=1)
    errors = {row["algorithm"]: row["error"] for row in parsed(cli("export").stdout)}
    assert "fewer --jobs" in errors["Big"] and not errors["Plain"]
    assert "Tried to allocate" in cli("results", "log").stdout and gpus.empty_cache.called


def test_without_pytorch_the_networks_are_listed_and_say_how_to_get_it(project):
    code = (
        "import sys; from mlbench.cli import main; from mlbench.algorithms.registry import ALGORITHMS;"
        "ALGORITHMS.generated_index(); main(['algos', 'tabm'], standalone_mode=False);"
        "assert 'torch' not in sys.modules;"
        "import importlib.util as util; find = util.find_spec;"
        "util.find_spec = lambda name: None if name == 'torch' else find(name);"
        "main(['run', '--algo', 'dela', '--dataset', 'a.npz'])"
    )
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ended.returncode == 2
    assert ended.stderr == 'Error: DELA needs an optional extra. Install it: pip install "mlbench[deep]"\n'
