"""A temporary layer takes one batch while the next is read into features that are used again."""

from contextlib import nullcontext
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pytest
from support.layers import Run, layer, save

from spatial_outliers.algorithms.tables.block import BLOCK_ROWS
from spatial_outliers.algorithms.write import stage
from spatial_outliers.core import progress

COUNT = 7 * BLOCK_ROWS


def latest_thread(_):
    """The worst that a busy machine can do: a task runs only when it is waited for."""
    return nullcontext(SimpleNamespace(submit=lambda *task: SimpleNamespace(result=cache(partial(*task)))))


@pytest.mark.parametrize("batches_apart", [1, 2, 3])
@pytest.mark.parametrize("suffix", ["", ".gpkg", ".csv"])
def test_it_gets_the_right_records_however_late_it_takes_them(suffix, batches_apart, tmp_path, monkeypatch):
    monkeypatch.setattr(stage, "ThreadPoolExecutor", latest_thread)
    monkeypatch.setattr(progress, "thread_count", lambda: 2)
    xy = np.random.default_rng(0).uniform(0, 0.01, (COUNT, 2))
    remote = np.arange(5, COUNT, batches_apart * BLOCK_ROWS)
    xy[remote, 0] = 1 + np.arange(len(remote))
    lon, lat = xy.T.tolist()
    source = layer(list(zip(lon, lat)), "EPSG:4326", number=list(range(COUNT)), lon=lon, lat=lat)
    if suffix:
        source = save(source, tmp_path / f"in{suffix}")

    run = Run("global", source, THRESHOLD=5000, OUTLIERS_ONLY=True)
    assert list(map(int, run["number"])) == remote.tolist()
    assert run["OUTLIER"] == [1] * len(remote)
