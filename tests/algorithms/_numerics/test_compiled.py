import errno

import numba
from numba.core.caching import IndexDataCacheFile

from mlbench.algorithms._numerics.compiled import compiled


def double(x):
    return 2 * x


def test_code_is_cached_and_a_full_disk_costs_only_that(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr(IndexDataCacheFile, "_save_data", full)
        assert compiled()(double)(2) == 4
    assert not list(tmp_path.rglob("*.nbc"))
    assert compiled()(double)(3) == 6
    again = compiled()(double)
    assert (again(4), again.stats.cache_hits.total()) == (8, 1)
