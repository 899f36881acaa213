"""Imports run one way, and only `algorithms` knows QGIS."""

import subprocess
import sys

import pytest

from spatial_outliers import language

SCRIPT = """
import pickle, pkgutil, sys
from importlib import import_module
sys.modules.update({name: None for name in ("qgis", "osgeo", "PyQt5", "spatial_outliers.algorithms")})

def import_all(package):
    for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
        import_module(module.name)

import_all("spatial_outliers.core")
assert not {"spatial_outliers.report", "matplotlib"} & set(sys.modules)
for algorithm in ("outlier", "misplaced", "sites"):
    import_module(f"spatial_outliers.report.{algorithm}_summary")
assert "matplotlib" not in sys.modules
import_all("spatial_outliers.report")

import numpy as np
from spatial_outliers.core import WGS84
from spatial_outliers.core import GlobalDetector
from spatial_outliers.core.outliers import find_outliers
from spatial_outliers.core.outliers import place_groups
from spatial_outliers.core.space.metric import Crs
from spatial_outliers.core.records import Records
from spatial_outliers.report.outlier_summary import OutlierSummary
from spatial_outliers.language import set_translator
from spatial_outliers.report.basemap import Basemap
from spatial_outliers.report.summary import Names
from spatial_outliers.report.pages import RunInfo, render

xy = np.array([(x, 0.0) for x in (0, 1, 3, 7, 20)])
points = Records.of(xy, crs=Crs("WGS 84", "wkt", ellipsoid=WGS84), name="wells")
frames = place_groups(points, None, "automatic", lambda xy, *_: xy)
detection = pickle.loads(pickle.dumps(find_outliers(GlobalDetector(), points, frames)))
set_translator(lambda text: text.replace("Global", "Remote"))
island = [np.array([(0, 0), (9, 0), (9, 9)])]
summary = OutlierSummary(detection)
names = Names("Name", {row: f"well {row}" for row in summary.listed_rows().tolist()})
run = pickle.loads(pickle.dumps(RunInfo("Python", names, [Basemap(view, island) for view in summary.views()])))
sys.stdout.buffer.write(render(summary, run).encode())
"""


def test_the_page_is_made_from_a_pickled_analysis_and_what_is_handed_in():
    page = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, check=True).stdout.decode()
    assert "<h1>Remote outliers in “wells”</h1>" in page
    assert ">well 4<" in page


def test_outliers_and_their_page_load_no_other_algorithm():
    script = """
import sys
import spatial_outliers.core.outliers, spatial_outliers.report.pages
print([name for name in ("api", "misplaced", "siting") if f"spatial_outliers.core.{name}" in sys.modules])
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == "[]"


@pytest.mark.parametrize(
    ("value", "english", "spanish"),
    [(1234567.8, "1,234,568", "1.234.568"), (0.012345678, "0.01235", "0,01235"), (2.5, "2.5", "2,5"), (-0.0, "0", "0")],
)
def test_numbers_are_written_as_the_translation_writes_its_example(value, english, spanish, monkeypatch):
    assert language.number(value) == english
    monkeypatch.setattr(language, "_translate", {"1,234.5": "1.234,5"}.get)
    assert language.number(value) == spanish
