"""Building layers, running the algorithms and reading their outputs."""

import os
import subprocess

import numpy as np
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsGeometry,
    QgsPoint,
    QgsPointXY,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from spatial_outliers.algorithms import attributes, compat

UTM = "EPSG:32633"
ORIGIN = (500_000, 4_400_000)


def feature_of(geometry, attributes=()):
    feature = QgsFeature()
    feature.setAttributes(list(attributes))
    if isinstance(geometry, str):
        feature.setGeometry(QgsGeometry.fromWkt(geometry))
    elif geometry is not None:
        feature.setGeometry(QgsGeometry(QgsPoint(*map(float, geometry))))
    return feature


def layer(geometries, crs=UTM, kind="Point", name="points", **columns):
    """A memory layer from coordinates, WKT or None, with a field for each keyword."""
    made = QgsVectorLayer(kind, name, "memory")
    made.setCrs(QgsCoordinateReferenceSystem(crs))
    types = {name: next(type(value) for value in values if value is not None) for name, values in columns.items()}
    made.dataProvider().addAttributes([attributes.field(name, kind) for name, kind in types.items()])
    made.updateFields()
    features = [
        feature_of(geometry, [values[row] for values in columns.values()]) for row, geometry in enumerate(geometries)
    ]
    assert made.dataProvider().addFeatures(features)[0]
    return made


def in_utm(xs):
    return [None if x is None else (ORIGIN[0] + x, ORIGIN[1]) for x in xs]


def cloud(count=200, seed=0):
    """A town in UTM, and a stray as the last point."""
    return np.r_[np.random.default_rng(seed).random((count - 1, 2)) * 1000, [[4000, 3000]]] + ORIGIN


def records(count=60):
    """Longitudes and latitudes of a region; the last five are a wrong sign, a swap, 0 0 twice, and off the globe."""
    points = (np.random.default_rng(0).random((count, 2)) * (3, 2) + (-67, -18)).round(4)
    truth = points[-5:-3].copy()
    points[-5:] = [truth[0] * (-1, 1), truth[1][::-1], (0, 0), (0, 0), (-65.5, 140)]
    return points, truth


def transformed(points, source, target):
    crss = map(QgsCoordinateReferenceSystem, (source, target))
    transform = QgsCoordinateTransform(*crss, QgsProject.instance())
    return np.array([tuple(transform.transform(QgsPointXY(point[0], point[1]))) for point in points])


def save(source, path, table=None):
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(path.suffix)
    options.layerName, options.fileEncoding = table or path.stem, "UTF-8"
    options.layerOptions = ["SPATIAL_INDEX=NO"] if path.suffix == ".fgb" else []
    if path.exists():
        options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    error = QgsVectorFileWriter.writeAsVectorFormatV3(source, str(path), source.transformContext(), options)
    assert not error[0], error
    return f"{path}|layername={table}" if table else str(path)


def column(source, name):
    source = source if isinstance(source, QgsVectorLayer) else QgsVectorLayer(str(source))
    assert source.isValid()
    return [None if compat.is_null(feature[name]) else feature[name] for feature in source.getFeatures()]


def style_of(address):
    """The renderer that a file opens with; a copy, because the original dies with its layer."""
    opened = QgsVectorLayer(str(address))
    return opened.renderer().clone()


class Run:
    """One run of an algorithm, by its short name. Indexing gives a result or a field of the output."""

    def __init__(self, kind, source, feedback=None, context=None, **parameters):
        name = {
            "local": "localoutliers",
            "global": "globaloutliers",
            "misplaced": "misplacedrecords",
            "apply": "applydecisions",
        }.get(kind, kind)
        algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"spatialoutliers:{name}")
        self.context, feedback = context or QgsProcessingContext(), feedback or QgsProcessingFeedback()
        self.context.setProject(QgsProject.instance())
        parameters = {"INPUT": source, "OUTPUT": "TEMPORARY_OUTPUT", **parameters}
        parameters = {
            name: str(value) if isinstance(value, os.PathLike) else value for name, value in parameters.items()
        }
        self.results, succeeded = algorithm.run(parameters, self.context, feedback, {}, False)
        assert succeeded
        self.log = feedback.textLog()

    def layer(self, output="OUTPUT"):
        return QgsProcessingUtils.mapLayerFromString(self.results[output], self.context)

    def __getitem__(self, name):
        return self.results[name] if name in self.results else column(self.layer(), name)


def qgis_process(*arguments, **options):
    """The real program, which scripts/dev names."""
    return subprocess.run([os.environ["QGIS_PROCESS"], *map(str, arguments)], capture_output=True, text=True, **options)
