"""Real processes: workers that die, callers that are killed, and a dask cluster on loopback."""

import json
import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

import mlbench
from mlbench.store.database import Store
from tests.toys import edit, figures, fits, parsed

pytestmark = pytest.mark.slow

SLOW = ("run", "--algo", "mine.py:Ridge[pause=0.2]", "--dataset", "a.npz", "--cv", "12")


def start(*arguments, module="mlbench", **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for each in (psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.communicate()


def test_a_killed_run_resumes_to_the_figures_of_an_unbroken_one(cli, project):
    cli(*SLOW, "--jobs", 2, "--results", "unbroken")
    for jobs in (1, 2):
        store = Store(f"jobs{jobs}")
        arguments = (*SLOW, "--jobs", jobs, "--results", store.path.parent)
        process = start(*arguments)
        wait_until(lambda store=store: len(store.rows()) >= 3)
        workers = psutil.Process(process.pid).children()
        process.kill()
        process.communicate()
        wait_until(lambda workers=workers: all(map(is_gone, workers)))
        n_stored, n_fits = len(store.rows()), fits()
        assert n_stored < 12
        cli(*arguments)
        assert fits() - n_fits == 12 - n_stored
        assert figures(cli, "--results", store.path.parent) == figures(cli, "--results", "unbroken")


@pytest.mark.skipif(not hasattr(os, "killpg"), reason="sends Ctrl-C as a POSIX terminal does")
def test_ctrl_c_keeps_what_is_finished_and_prints_no_traceback(project):
    process = start(
        *SLOW, "--jobs", 1, start_new_session=True, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)
    )
    wait_until(lambda: len(Store().rows()) >= 2)
    os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate()
    assert process.returncode == 130
    assert "Finished tasks are stored" in errors
    assert "Traceback" not in errors
    assert 2 <= len(Store().rows()) < 12


def test_two_runs_share_a_store_and_prints_stay_off_standard_output(project):
    processes = [
        start("run", "--algo", "mine.py:Ridge[act=print]", "--dataset", "a.npz", "--jobs", 1)
        for _ in range(2)
    ]
    outputs = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0]
    assert outputs[0] == outputs[1]
    assert "chatter" not in outputs[0]
    assert len(Store().rows()) == 10


def test_a_crash_an_error_and_a_time_limit_end_only_their_own_task(cli, project):
    settings = {"crash": "act=crash", "raise": "act=raise", "hang": "pause=600", "fine": "alpha=1"}
    algorithms = [f"{label}=mine.py:Ridge[{setting}]" for label, setting in settings.items()]
    cli(
        "run",
        "--algo",
        *algorithms,
        "--dataset",
        "a.npz,b.npz",
        "--cv",
        "given",
        "--timeout",
        5,
        "--jobs",
        2,
        status=1,
    )
    errors = {row["algorithm"]: row["error"] for row in parsed(cli("export").stdout)}
    assert errors.pop("crash").startswith("its worker process died")
    assert errors == {
        "raise": "RuntimeError: my own bug",
        "hang": "stopped at the time limit of 5 s",
        "fine": "",
    }


def test_a_worker_lives_through_the_run_however_much_memory_it_takes(cli, project):
    edit("mine.py", "time.sleep(self.pause)", 'time.sleep(self.pause); np.kept = b"x" * 400_000_000')
    cli("run", "--algo", "mine.py:Ridge[pause=0.6]", "--dataset", "a.npz", "--cv", 4, "--jobs", 1)
    assert len(set(Path("fits.log").read_text().split())) == 1


def test_a_cluster_gives_a_local_runs_figures_though_a_worker_is_killed(cli, project, tmp_path_factory):
    pytest.importorskip("distributed")
    more = ("--algo", "chi2[keep=3]+ml-knn+scut", "--condition", "hide=0.2")
    cli(*SLOW, *more, "--jobs", 1, "--results", "local")
    elsewhere = tmp_path_factory.mktemp("nodes")
    on_loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:

        def dask(*arguments):
            process = start(*arguments, *on_loopback, module="dask", cwd=elsewhere)
            stack.callback(kill_tree, process)
            return process

        scheduler = dask("scheduler", "--port", 0, "--scheduler-file", "scheduler.json")
        wait_until(lambda: (path := elsewhere / "scheduler.json").exists() and path.read_text().endswith("}"))
        address = json.loads((elsewhere / "scheduler.json").read_text())["address"]
        workers = [dask("worker", address, "--nthreads", 1) for _ in range(2)]
        Path("fits.log").unlink()
        run = start(*SLOW, *more, "--scheduler", address)
        stack.callback(kill_tree, run)
        wait_until(lambda: fits() >= 3)
        # The files go, as they would be absent on a node; the data and the code must have travelled.
        for name in ("mine.py", "a.npz"):
            shutil.move(name, f"{name}.gone")
        busy = int(Path("fits.log").read_text().split()[-1])
        [victim] = [
            each for each in workers if busy in [p.pid for p in psutil.Process(each.pid).children(True)]
        ]
        kill_tree(victim)
        assert run.wait() == 0, run.stderr.read()

        for name in ("mine.py", "a.npz"):
            shutil.move(f"{name}.gone", name)
        n_fits = fits()
        orphan = start(*SLOW, "--cv", 60, "--scheduler", address, "--results", "orphaned")
        stack.callback(kill_tree, orphan)
        wait_until(lambda: fits() > n_fits + 1)
        kill_tree(scheduler)
        assert orphan.wait() == 2
        errors = orphan.stderr.read()
    assert errors.splitlines()[-1].startswith(f"Error: The dask scheduler at {address} has gone.")
    assert not re.search("Traceback|Cancelled|[Ff]ailed", errors), errors
    assert figures(cli) == figures(cli, "--results", "local")
    assert len(mlbench.load_predictions("Ridge[pause=0.2]", "a")) == 12


# It ends the dask worker whose child it runs in, as a machine without memory would.
ENDS_ITS_WORKER = """
import time, psutil

class Guilty:
    def fit(self, X, Y):
        time.sleep(0.3)
        psutil.Process().parent().kill()
        time.sleep(600)
    def predict(self, X):
        pass
"""


def test_on_a_cluster_only_the_task_that_ends_its_worker_fails(project):
    distributed = pytest.importorskip("distributed")
    import dask

    Path("guilty.py").write_text(ENDS_ITS_WORKER)
    algorithms = {"Guilty": "guilty.py:Guilty", "Slow": "mine.py:Ridge[pause=2]"}
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **on_loopback) as cluster,
    ):
        rows = mlbench.run(algorithms, "a.npz,b.npz", cv="given", scheduler=cluster.scheduler_address)
    errors = dict(zip(rows["algorithm"], rows["error"], strict=True))
    assert errors["Guilty"].startswith("its dask worker died")
    assert errors["Slow"] == ""


def test_help_imports_no_numerical_library():
    code = (
        "import sys; from mlbench.cli import main; main(['--help'], standalone_mode=False);"
        "print(sorted({'numpy', 'scipy', 'pandas', 'sklearn', 'numba', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("[]\n")


STUBBORN = """
import re, subprocess, sys
from pathlib import Path
from joblib import cpu_count

class Stubborn:
    def fit(self, X, Y):
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        Path("cores").write_text(str(cpu_count(only_physical_cores=True)))
        re.match("(a+)+b", "a" * 99)  # holds the GIL
    def predict(self, X):
        pass
"""


@pytest.mark.skipif(os.name != "posix", reason="Windows has no SIGTERM to catch")
def test_sigterm_ends_a_worker_that_holds_the_gil_and_its_children(project):
    Path("s.py").write_text(STUBBORN)
    process = start("run", "--algo", "s.py:Stubborn", "--dataset", "a.npz", "--jobs", 1)
    wait_until(lambda: Path("cores").exists() and Path("cores").read_text())
    family = psutil.Process(process.pid).children(recursive=True)
    process.terminate()
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == -signal.SIGTERM
    wait_until(lambda: all(map(is_gone, family)))
    assert Path("cores").read_text() == "1"  # what LightGBM asks for its number of threads


@pytest.mark.skipif(not hasattr(os, "killpg"), reason="sends Ctrl-C as a POSIX terminal does")
def test_ctrl_c_while_a_worker_starts_prints_no_traceback(project):
    process = start(*SLOW, start_new_session=True, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL))

    def has_a_worker():
        with suppress(psutil.Error):  # a child may end while it is looked at
            return any(
                "LokyProcess" in " ".join(each.cmdline()) for each in psutil.Process(process.pid).children()
            )

    wait_until(has_a_worker)
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
