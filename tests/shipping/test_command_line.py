import json
import os
import signal
import subprocess
import sys

import pytest
from desktop import ROOT, make_profile
from support.layers import cloud, column, layer, qgis_process, records, save, style_of
from support.outputs import contents, query, table_in

LOCAL = "spatialoutliers:localoutliers"


def test_json_is_clean_and_the_file_opens_styled(points_file, tmp_path):
    output = tmp_path / "out.gpkg"
    extras = [f"OUTPUT_REPORT={tmp_path}/r.html", f"OUTPUT_RASTER={tmp_path}/r.tif", "CELL_SIZE=100"]
    run = qgis_process("run", LOCAL, "--json", "--", f"INPUT={points_file}", f"OUTPUT={output}", *extras, check=True)
    results = json.loads(run.stdout)["results"]
    assert (results["OUTLIER_COUNT"], results["OUTLIER_PERCENT"]) == (1, 0.5)
    assert results["THRESHOLD_USED"] == max(column(output, "LOF"))
    assert style_of(output).type() == "categorizedSymbol"


@pytest.mark.parametrize(("argument", "cause"), [("NEIGHBORS=900", "too few"), ("PERCENT=1,5", "PERCENT")])
def test_a_failure_has_an_exit_code_and_no_traceback(argument, cause, points_file, tmp_path):
    run = qgis_process("run", LOCAL, "--", f"INPUT={points_file}", f"OUTPUT={tmp_path}/out.gpkg", argument)
    assert run.returncode
    assert cause in run.stderr
    assert "Traceback" not in run.stderr
    assert not list(tmp_path.iterdir())


def test_ctrl_c_fails_the_run_and_leaves_nothing(points_file, tmp_path):
    outputs = [f"OUTPUT={tmp_path}/out.gpkg", f"OUTPUT_RASTER={tmp_path}/out.tif", "CELL_SIZE=0.3"]
    with started(f"INPUT={points_file}", *outputs) as process:
        next(line for line in process.stdout if "Computing the raster" in line)
        process.send_signal(signal.SIGINT)
        assert "Cancelled" in process.stdout.read()
    assert process.returncode
    assert not list(tmp_path.iterdir())


def test_help_explains_the_algorithm_and_its_parameters():
    text = qgis_process("help", LOCAL, check=True).stdout
    assert "Find global outliers" in text
    assert "How many nearby points" in text


def test_the_example_model_repairs_a_csv_and_says_why_it_removes_the_rest(tmp_path):
    points, truth = records()
    (tmp_path / "in.csv").write_text("lon,lat\n" + "".join(f"{x},{y}\n" for x, y in points))
    outputs = [f"{name}={tmp_path}/{name[5:]}.gpkg" for name in ("find:scored", "keep:cleaned", "keep:removed")]
    model = ROOT / "resources" / "remove_stray_records.model3"
    qgis_process("run", model, "--", f"records={tmp_path}/in.csv", *outputs, check=True)
    assert list(map(float, column(tmp_path / "cleaned.gpkg", "lat"))) == [*points[:-5, 1], *truth[:, 1]]
    assert [reason[:23] for reason in column(tmp_path / "removed.gpkg", "REASON")] == ["Removed without review."] * 3


def test_a_spanish_profile_gets_a_spanish_log_legend_and_report(points_file, tmp_path):
    outputs = [f"OUTPUT={tmp_path}/out.gpkg", f"OUTPUT_REPORT={tmp_path}/r.html"]
    environment = make_profile(tmp_path / "profile", "es_MX")
    run = qgis_process("run", LOCAL, "--", f"INPUT={points_file}", *outputs, env=environment, check=True)
    assert "1 de 200 puntos de «points» (0,5 %)" in run.stdout
    assert style_of(f"{tmp_path}/out.gpkg").legendSymbolItems()[0].label().startswith("Valor atípico: LOF")
    report = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert '<html lang="es">' in report
    assert "Factor de valor atípico local" in report


def test_the_plugin_loads_without_numpy_scipy_or_matplotlib():
    script = """
import sys
sys.modules.update(numpy=None, scipy=None, matplotlib=None, shapely=None)
from qgis.core import QgsApplication
import spatial_outliers
application = QgsApplication([], False)
plugin = spatial_outliers.classFactory(None)
plugin.initProcessing()
print(len(application.processingRegistry().algorithms()))
plugin.unload()
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == "5"


def started(*arguments):
    words = [os.environ["QGIS_PROCESS"], "run", LOCAL, "--", *arguments]
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


@pytest.fixture(scope="module")
def large_file(qgis_app, tmp_path_factory):
    return save(layer(cloud(25_000)), tmp_path_factory.mktemp("large") / "points.gpkg")


@pytest.mark.parametrize(
    ("name", "sign"),
    [("out.gpkg", ".*/new/out.gpkg"), ("out.shp", ".*/new/out.dbf"), ("data.gpkg", "data.gpkg-journal")],
)
def test_a_kill_in_the_middle_of_writing_leaves_the_earlier_result_whole(name, sign, points_file, large_file, tmp_path):
    output = table_in(tmp_path / name, "found") if name == "data.gpkg" else tmp_path / name
    qgis_process("run", LOCAL, "--", f"INPUT={points_file}", f"OUTPUT={output}", check=True)
    before = contents(tmp_path)
    with started(f"INPUT={large_file}", "NEIGHBORS=2", "PERCENT=1", f"OUTPUT={output}") as process:
        while not list(tmp_path.glob(sign)):
            assert process.poll() is None
        process.kill()
    assert len(column(tmp_path / name, "OUTLIER")) == 200
    assert {file: content for file, content in contents(tmp_path).items() if file in before} == before


@pytest.mark.parametrize("exists", [False, True])
def test_runs_into_one_geopackage_wait_for_each_other(exists, large_file, tmp_path):
    path = tmp_path / "all.gpkg"
    if exists:
        save(layer(cloud()), path, "wells")
    runs = [
        started(f"INPUT={large_file}", "NEIGHBORS=2", "PERCENT=1", f"OUTPUT={table_in(path, name)}") for name in "abc"
    ]
    logs = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0, 0], logs
    assert [query(path, f"SELECT count(*) FROM rtree_{name}_geom") for name in "abc"] == [[(25_000,)]] * 3
    assert query(path, "SELECT count(*) FROM layer_styles") == [(3,)]
