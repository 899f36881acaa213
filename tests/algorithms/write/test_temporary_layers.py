"""A temporary layer is filled through features that are used again."""

import numpy as np
import pytest
from support.layers import Run, layer, save

from spatial_outliers.algorithms.tables.block import BLOCK_ROWS

COUNT = 7 * BLOCK_ROWS


@pytest.mark.parametrize("blocks_apart", [1, 2, 3])
@pytest.mark.parametrize("suffix", ["", ".gpkg", ".csv"])
def test_it_gets_the_right_records_when_whole_blocks_are_left_out(suffix, blocks_apart, tmp_path):
    xy = np.random.default_rng(0).uniform(0, 0.01, (COUNT, 2))
    remote = np.arange(5, COUNT, blocks_apart * BLOCK_ROWS)
    xy[remote, 0] = 1 + np.arange(len(remote))
    lon, lat = xy.T.tolist()
    source = layer(list(zip(lon, lat)), "EPSG:4326", number=list(range(COUNT)), lon=lon, lat=lat)
    if suffix:
        source = save(source, tmp_path / f"in{suffix}")

    run = Run("global", source, THRESHOLD=5000, OUTLIERS_ONLY=True)
    assert list(map(int, run["number"])) == remote.tolist()
    assert run["OUTLIER"] == [1] * len(remote)
