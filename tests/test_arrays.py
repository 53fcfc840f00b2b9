import psutil
import pytest

from mlbench import arrays

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="reads Linux's limits")


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job/step", "memory/job/step/memory.limit_in_bytes")],
)
def test_a_cgroups_limit_is_seen(tmp_path, line, file):
    for name, text in (
        ("proc/self/cgroup", line),
        (f"sys/fs/cgroup/{file}", "1000\n"),
        ("sys/fs/cgroup/memory.max", "max"),
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert min(arrays._memory_limits(tmp_path))[0] == 1000


def test_the_limit_on_address_space_is_seen(monkeypatch):
    limit = psutil.Process().memory_info().vms + 10**8
    monkeypatch.setattr(psutil.Process, "rlimit", lambda self, resource: (limit, limit))
    with pytest.raises(MemoryError, match=r"0\.3 GB of memory; this process's limit"):
        arrays.require_memory(3e8, "A matrix")
