"""Runs an example on a local Dask cluster, and holds its results against those of a single run."""

import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.distributed import Client

from spatial_outliers.core import WGS84, global_outliers, local_outliers


def records():
    """Nine species, each spread over all eight partitions. The last is too rare to be judged."""
    rng = np.random.default_rng(0)
    species = rng.permutation(np.r_[np.arange(1600) % 8, 8, 8])
    lon, lat = (rng.standard_t(3, (len(species), 2)) / 10 + species[:, None]).T
    return pd.DataFrame({"number": range(len(species)), "species": species, "lon": lon, "lat": lat})


if __name__ == "__main__":
    table = records()
    dd.from_pandas(table, npartitions=8).to_parquet("records")
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        exec(sys.argv[1], {})
    for name, find in (("local", local_outliers), ("global", global_outliers)):
        expected = find(table[["lon", "lat"]], groups=table["species"], ellipsoid=WGS84).to_frame()
        found = pd.read_parquet(name).sort_values("number").reset_index(drop=True)
        assert expected["OUTLIER"].sum() > 8
        pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False)
        print(name, "same")
