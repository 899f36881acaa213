"""What every algorithm shares: checks before the run, errors, and leaving nothing behind."""

import gc
import sys

import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsVectorLayer,
)
from support.definitions import B
from support.layers import Run, cloud, in_utm, layer, save
from support.outputs import At

from spatial_outliers.algorithms.messages import redacted
from spatial_outliers.core.records import Records


def algorithm(kind):
    return QgsApplication.processingRegistry().createAlgorithmById(f"spatialoutliers:{kind}outliers")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"NEIGHBORS": "2.6"}, "whole number"),
        ({"NEIGHBORS": 0}, "whole number of at least [12]"),
        ({"NEIGHBORS": 5001}, "limit is 5,000"),
        ({"PERCENT": "1,5"}, "decimal point"),
        ({"PERCENT": 0}, "above 0"),
        ({"PERCENT": 60}, "PERCENT.*“60”.*at most 50"),
        ({"THRESHOLD": "nan"}, "Give a number"),
        ({"THRESHOLD": -1}, "at least 0"),
        ({"PERCENT": 5, "THRESHOLD": 2}, "Clear one"),
        ({"OUTLIERS_ONLY": "no"}, "true or false"),
        ({"COINCIDENT": 7}, "COINCIDENT"),
        ({"GROUP_FIELD": "specie"}, "no field “specie”.*species"),
        ({"REFERENCE": "missing.gpkg"}, "REFERENCE.*exists"),
        ({"OUTPUT": "a.gpx"}, "End the file name"),
    ],
)
def test_bad_parameters_are_caught_before_the_run_and_in_a_model_too(kind, parameters, message):
    parameters = {"INPUT": layer(in_utm(B), species=["a"] * 5), "OUTPUT": "TEMPORARY_OUTPUT", **parameters}
    accepted, problem = algorithm(kind).checkParameterValues(parameters, QgsProcessingContext())
    with pytest.raises(QgsProcessingException, match=message) as refusal:
        Run(kind, parameters.pop("INPUT"), **parameters)
    assert (accepted, problem) == (False, str(refusal.value))
    assert "Traceback" not in problem


def test_checking_leaves_nothing_to_load_or_to_clear_away(tmp_path):
    context, outputs = QgsProcessingContext(), {"OUTPUT": f"{tmp_path}/a.gpkg", "OUTPUT_RASTER": f"{tmp_path}/a.tif"}
    source = layer(cloud())
    assert algorithm("local").checkParameterValues({"INPUT": source, **outputs}, context)[0]
    assert not context.layersToLoadOnCompletion()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("module", ["scipy.spatial", "matplotlib.figure"])
def test_a_missing_package_is_named_with_a_way_to_install_it(module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    package = module.partition(".")[0]
    with pytest.raises(QgsProcessingException, match=f"package {package} is missing.*install.*{package}"):
        Run("global", layer(in_utm(B)), OUTPUT_REPORT="TEMPORARY_OUTPUT")


@pytest.mark.parametrize("moment", ["Reading points", "Finding outliers", "Writing the layer"])
def test_a_cancelled_run_keeps_no_connection_and_no_memory(moment, tmp_path):
    def held():
        gc.collect()
        return sum(type(each).__name__ in ("QgsFeatureIterator", Records.__name__) for each in gc.get_objects())

    source, context, before = (
        QgsVectorLayer(save(layer(cloud(2000)), tmp_path / "in.gpkg")),
        QgsProcessingContext(),
        held(),
    )
    for _ in range(5):  # a layer has four connections
        with pytest.raises(QgsProcessingException, match="Cancelled"):
            Run("global", source, At(moment), context)
    assert held() == before
    assert not context.temporaryLayerStore().count()


@pytest.mark.parametrize("provider", ["memory", "ogr", "virtual", "delimitedtext"])
def test_the_input_layer_may_be_removed_during_a_run(provider, project, tmp_path):
    source = layer(cloud(2000), x=cloud(2000)[:, 0].tolist(), y=cloud(2000)[:, 1].tolist())
    if provider == "ogr":
        source = QgsVectorLayer(save(source, tmp_path / "in.gpkg"))
    elif provider == "virtual":
        source = QgsVectorLayer(
            f"?layer_ref={project.addMapLayer(source).id()}:p&query=select * from p&geometry=geometry:1:32633",
            "",
            provider,
        )
    elif provider == "delimitedtext":
        source = QgsVectorLayer(f"file://{save(source, tmp_path / 'in.csv')}?xField=x&yField=y", "", provider)
    running, context, feedback = algorithm("local"), QgsProcessingContext(), QgsProcessingFeedback()
    context.setProject(project)
    parameters = {"INPUT": project.addMapLayer(source).id(), "OUTPUT": "memory:", "OUTPUT_REPORT": "TEMPORARY_OUTPUT"}
    assert running.prepare(parameters, context, feedback)
    project.removeAllMapLayers()
    results = running.runPrepared(parameters, context, feedback)
    running.postProcess(context, feedback)
    assert context.getMapLayer(results["OUTPUT"]).featureCount() == 2000


@pytest.mark.parametrize(
    "address",
    [
        "PG:dbname=gis password=hunter2 host=db",
        r"postgres://dbname='gis' password='a hun\'ter2' host=db",
        'MSSQL:server=db;UID=me;PWD=hunter2;database="gis"',
        "PG:postgresql://me:hun@ter2@db/gis",
        "/vsicurl/https://db/points.fgb?token=hunter2",
        "OCI:me/hunter2@db",
    ],
)
def test_credentials_are_cut_from_any_address(address):
    assert "ter2" not in redacted(address)
    assert redacted(address).startswith(address[:7])
