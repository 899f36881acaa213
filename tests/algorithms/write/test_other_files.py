"""What GDAL says of another file, which Python may close at any moment and on any thread, is no failure of the run."""

import gc
import shutil
from itertools import count

import pytest
from osgeo import _gdal, gdal
from qgis.core import QgsProcessingContext, QgsProcessingUtils
from support.layers import Run, cloud, layer, save
from support.outputs import query


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
@pytest.mark.parametrize("is_stored", [False, True])
def test_an_old_context_may_be_collected_after_any_call_to_gdal(is_stored, suffix, tmp_path, monkeypatch):
    earlier = Run("global", layer(cloud(20)), OUTPUT=tmp_path / "earlier.gpkg")["OUTPUT"]
    source = save(layer(cloud()), tmp_path / "in.gpkg") if is_stored else layer(cloud())
    numbers = count()

    def collect_an_old_context():
        """An edit turns on the write-ahead log, and closing an older connection then fails inside GDAL."""
        path = shutil.copy(earlier, tmp_path / f"old{next(numbers)}.gpkg")
        context = QgsProcessingContext()
        QgsProcessingUtils.mapLayerFromString(str(path), context)
        query(path, "PRAGMA journal_mode = WAL")

    def followed_by_collection(function):
        def call(*arguments, **options):
            result = function(*arguments, **options)
            if gc.isenabled():
                collect_an_old_context()
            return result

        return call

    with monkeypatch.context() as patch:
        # Not the methods: an older SWIG hides from Python that their class has changed, which ends in a crash.
        for name in ("Dataset_ExecuteSQL", "Dataset_ReleaseResultSet"):
            patch.setattr(_gdal, name, followed_by_collection(getattr(_gdal, name)))
        patch.setattr(gdal, "VectorTranslate", followed_by_collection(gdal.VectorTranslate))
        run = Run("global", source, OUTPUT=tmp_path / f"out{suffix}")
    assert next(numbers) > 0
    assert gc.isenabled()
    assert run["OUT_RANK"][-1] == 1
    assert "unable to open" not in run.log
