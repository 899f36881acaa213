"""A run gives its whole result or changes nothing, in every format."""

import itertools
import stat

import pytest
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)
from support.definitions import B
from support.layers import Run, cloud, column, in_utm, layer, save
from support.outputs import (
    At,
    before_each_move,
    contents,
    disk_full_after,
    from_dialog,
    open_files,
    refused_and_untouched,
    table_in,
)

from spatial_outliers.algorithms import formats

LAYERS = [*formats.for_layers(), "table.gpkg", "table.sqlite"]


def destination(form, folder):
    """A whole file, or a table beside another."""
    if not form.startswith("table"):
        return folder / f"out{form}"
    save(layer(in_utm(B)), folder / form, "wells")
    return table_in(folder / form, "found")


@pytest.fixture
def everything(tmp_path):
    """An earlier result in every kind of output."""
    outputs = {"OUTPUT": tmp_path / "out.shp", "OUTPUT_SUMMARY": destination("table.gpkg", tmp_path), "CELL_SIZE": 100}
    outputs |= {"OUTPUT_REPORT": tmp_path / "out.html", "OUTPUT_RASTER": tmp_path / "gaps.tif"}
    Run("global", layer(cloud(50)), **outputs)
    return outputs


@pytest.mark.parametrize(
    "moment",
    ["Reading points", "Finding outliers", "Computing the raster", "Making the report", "Writing the layer", 99],
)
def test_a_cancel_in_any_phase_changes_nothing(moment, everything, tmp_path):
    with refused_and_untouched(tmp_path, "Cancelled"):
        Run("global", layer(cloud(2000)), At(moment), **everything)


def test_a_refusal_changes_nothing(everything, tmp_path):
    with refused_and_untouched(tmp_path, "too few"):
        Run("global", layer(cloud()), NEIGHBORS=500, **everything)


@pytest.mark.parametrize("form", LAYERS)
def test_a_layer_is_replaced_whole_or_not_at_all(form, tmp_path):
    output, source = destination(form, tmp_path), layer(cloud(1000), remark=[f"{n**60}" for n in range(1000)])
    with refused_and_untouched(tmp_path, "Cancelled"):
        Run("global", source, At(80), OUTPUT=output)
    Run("global", layer(in_utm(B)), OUTPUT=output)
    for moment in (80, 90):
        with refused_and_untouched(tmp_path, "Cancelled"):
            Run("global", source, At(moment), OUTPUT=output)
    with refused_and_untouched(tmp_path, "could not be written"), disk_full_after(60_000):
        Run("global", source, OUTPUT=output)
    assert len(Run("global", source, OUTPUT=output)["remark"]) == 1000
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("suffix", [".csv", ".geojsonl", ".shp", ".xlsx"])
def test_a_disk_that_is_full_at_the_very_last_bytes_is_noticed(suffix, tmp_path):
    source = layer(cloud(500), remark=["x" * 200] * 500)
    Run("global", source, OUTPUT=tmp_path / f"out{suffix}")
    size = max(path.stat().st_size for path in tmp_path.iterdir())
    with refused_and_untouched(tmp_path, "could not be written"), disk_full_after(size - 3):
        Run("global", source, OUTPUT=tmp_path / f"out{suffix}")


@pytest.mark.parametrize("form", ["table.gpkg", "table.sqlite"])
def test_a_disk_that_fills_during_the_swap_changes_nothing(form, tmp_path):
    save(layer(cloud(20_000)), tmp_path / form, "large")
    outputs = {"OUTPUT": destination(form, tmp_path), "OUTPUT_SUMMARY": tmp_path / "sum.csv"}
    Run("global", layer(in_utm(B)), **outputs)
    with refused_and_untouched(tmp_path, "could not be written"), disk_full_after((tmp_path / form).stat().st_size):
        Run("global", layer(cloud(3000)), **outputs)


@pytest.mark.parametrize("suffix", [*formats.for_rasters(), ".html"])
def test_a_raster_or_a_report_is_replaced_whole_or_not_at_all(suffix, tmp_path):
    outputs = {"OUTPUT_REPORT" if suffix == ".html" else "OUTPUT_RASTER": tmp_path / f"out{suffix}"}
    Run("global", layer(cloud(20)), CELL_SIZE=500, **outputs)
    with refused_and_untouched(tmp_path, "could not be written"), disk_full_after(30_000):
        Run("global", layer(cloud()), CELL_SIZE=20, **outputs)
    before = contents(tmp_path)
    Run("global", layer(cloud()), CELL_SIZE=20, **outputs)
    assert contents(tmp_path).keys() == before.keys()
    assert suffix == ".html" or QgsRasterLayer(str(tmp_path / f"out{suffix}")).width() > 200


def test_a_move_that_fails_undoes_the_others(everything, tmp_path, monkeypatch):
    before, source = contents(tmp_path), layer(cloud(60))
    del everything["OUTPUT_REPORT"]
    for failing in itertools.count(1):
        moves = itertools.count(1)

        def hook(*paths, failing=failing, moves=moves):
            if len(set(paths)) == 2 and next(moves) == failing:
                raise PermissionError("in use")

        with monkeypatch.context() as patch:
            before_each_move(patch, hook)
            try:
                Run("global", source, **everything)
                break
            except QgsProcessingException:
                assert contents(tmp_path) == before
    assert failing > 6


def test_a_kill_between_the_final_moves_would_lose_no_file(everything, tmp_path, monkeypatch):
    names, missing = set(tmp_path.iterdir()), []
    before_each_move(monkeypatch, lambda *_: missing.append(names - set(tmp_path.iterdir())))
    Run("global", layer(cloud()), **everything)
    assert len(missing) > 6
    assert not any(missing)


def test_what_described_the_earlier_file_goes_with_it(tmp_path):
    outputs = {"OUTPUT": tmp_path / "out.shp", "OUTPUT_RASTER": tmp_path / "gaps.tif", "CELL_SIZE": 100}
    Run("global", layer(cloud()), **outputs)
    stale = [tmp_path / name for name in ("out.qix", "gaps.tif.ovr")]
    for path in stale:
        path.write_text("stale")
    (tmp_path / "out.dbf").chmod(0o600)
    Run("global", layer(cloud()), **outputs)
    assert not [path for path in stale if path.exists()]
    assert stat.S_IMODE((tmp_path / "out.dbf").stat().st_mode) == 0o600


@pytest.mark.parametrize("form", [".gpkg", ".sqlite", ".shp", ".geojson", ".fgb", "table.gpkg", "table.sqlite"])
def test_a_loaded_layer_shows_the_new_result_at_once(form, project, tmp_path):
    output = destination(form, tmp_path)
    address = Run("global", layer(in_utm(B)), OUTPUT=output)["OUTPUT"]
    shown = project.addMapLayer(QgsVectorLayer(address))
    for count in (200, 30, 70):
        assert column(shown, "OUTLIER")
        Run("local", layer(cloud(count)), OUTPUT=output)
        for each in (shown, QgsVectorLayer(address)):
            assert (each.featureCount(), len(column(each, "LOF")), each.extent().xMaximum()) == (count, count, 504_000)
            assert each.renderer().type() == "categorizedSymbol"


def test_a_loaded_raster_shows_the_new_result_at_once(project, tmp_path):
    path = tmp_path / "out.tif"
    Run("global", layer(in_utm(B)), CELL_SIZE=1, OUTPUT_RASTER=path)
    shown = project.addMapLayer(QgsRasterLayer(str(path)))
    assert shown.dataProvider().sample(shown.extent().center(), 1)[0] < 5
    Run("global", layer(cloud()), CELL_SIZE=100, THRESHOLD=77, OUTPUT_RASTER=path)
    assert shown.width() == 44
    assert shown.dataProvider().sample(shown.extent().center(), 1)[0] > 500
    assert "Threshold: 77 m" in dict(shown.renderer().legendSymbologyItems())


def test_a_raster_arrives_beneath_the_layer(project, tmp_path):
    outputs = {"OUTPUT": tmp_path / "a.gpkg", "OUTPUT_RASTER": tmp_path / "b.tif"}
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("spatialoutliers:globaloutliers")
    parameters = {name: from_dialog(path) for name, path in outputs.items()}
    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
    context.setProject(project)
    assert algorithm.prepare({"INPUT": layer(cloud()), "CELL_SIZE": 500, **parameters}, context, feedback)
    algorithm.runPrepared(parameters, context, feedback)
    algorithm.postProcess(context, feedback)
    for address, details in sorted(context.layersToLoadOnCompletion().items()):
        opened = QgsProcessingUtils.mapLayerFromString(address, context)
        project.addMapLayer(context.temporaryLayerStore().takeMapLayer(opened))
        details.postProcessor().postProcessLayer(opened, context, feedback)
    assert [type(each) for each in project.layerTreeRoot().layerOrder()] == [QgsVectorLayer, QgsRasterLayer]


def test_a_layer_that_is_being_edited_is_not_replaced(project, tmp_path):
    shown = project.addMapLayer(QgsVectorLayer(Run("global", layer(cloud()), OUTPUT=tmp_path / "out.gpkg")["OUTPUT"]))
    for feedback in (At("Finding outliers", shown.startEditing), At(0)):
        with refused_and_untouched(tmp_path, "being edited"):
            Run("global", layer(cloud(50)), feedback, OUTPUT=tmp_path / "out.gpkg")
    shown.rollBack()


@pytest.fixture
def windows(monkeypatch):
    """There, a file that is open can be neither renamed, replaced nor deleted."""

    def refuse_if_open(*paths):
        held = [f"{file}/" for file in open_files()]
        if any(file.startswith(f"{path}/") for path in paths for file in held):
            raise PermissionError(13, "The process cannot access the file", str(paths[0]))

    before_each_move(monkeypatch, refuse_if_open)


@pytest.mark.usefixtures("windows")
@pytest.mark.parametrize("form", LAYERS)
def test_on_windows_no_handle_of_ours_is_in_the_way(form, tmp_path):
    outputs = {"OUTPUT": destination(form, tmp_path), "OUTPUT_RASTER": tmp_path / "gaps.tif", "CELL_SIZE": 200}
    runs = [Run("global", layer(cloud()), **outputs) for _ in range(2)]
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        Run("global", layer(cloud(2000)), At(80), **outputs)
    assert not [file for file in open_files() if tmp_path in file.parents]
    assert not list(tmp_path.glob(".*"))
    assert len(runs[1]["OUTLIER"]) == 200


@pytest.mark.usefixtures("windows")
def test_on_windows_an_open_file_is_found_before_the_work(everything, tmp_path):
    with (tmp_path / "out.dbf").open(), refused_and_untouched(tmp_path, r"out\.dbf is open"):
        Run("global", layer(cloud()), At(0), **everything)


@pytest.mark.usefixtures("windows")
def test_on_windows_an_open_geopackage_is_replaced_all_the_same(tmp_path):
    Run("global", layer(in_utm(B)), OUTPUT=tmp_path / "out.gpkg")
    with (tmp_path / "out.gpkg").open():
        assert len(Run("global", layer(cloud()), OUTPUT=tmp_path / "out.gpkg")["OUTLIER"]) == 200


def test_on_windows_no_output_comes_out_of_a_private_folder(everything, tmp_path, monkeypatch):
    """There, a file keeps the access rights of the folder that it was made in."""
    modes = set()
    before_each_move(
        monkeypatch,
        lambda *paths: modes.update(folder.stat().st_mode for folder in paths[0].parents if tmp_path in folder.parents),
    )
    Run("global", layer(cloud()), **everything)
    monkeypatch.undo()
    (tmp_path / "usual").mkdir()
    assert modes == {(tmp_path / "usual").stat().st_mode}


@pytest.mark.skipif(Qgis.versionInt() < 33200, reason="A context has its own temporary folder from QGIS 3.32 on")
def test_temporary_files_go_to_the_context_s_folder(tmp_path):
    context = QgsProcessingContext()
    context.setTemporaryFolder(str(tmp_path))
    outputs = dict.fromkeys(("OUTPUT_REPORT", "OUTPUT_RASTER"), "TEMPORARY_OUTPUT")
    run = Run("global", layer(cloud()), context=context, CELL_SIZE=500, **outputs)
    assert {run[name] for name in outputs} <= set(map(str, tmp_path.rglob("*")))
