"""Every difference between the supported versions of QGIS, Qt and GDAL, and the faults that they share."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingDestinationParameter,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterDefinition,
    QgsUnitTypes,
    QgsVectorLayer,
    QgsWkbTypes,
)

# The type stubs lack these. QGIS shows a QgsProcessingException without a traceback, but not a subclass of it.
from qgis.core import QgsCsException as QgsCsException  # type: ignore[attr-defined]
from qgis.core import QgsProcessingException as QgsProcessingException  # type: ignore[attr-defined]
from qgis.PyQt.QtCore import QT_VERSION, QCoreApplication, QMetaType, QThread, QVariant

VERSION = Qgis.versionInt()
QT6 = QT_VERSION >= 0x060000  # scripts/dev runs mypy with each value

if QT6:
    from qgis.PyQt.QtGui import QUndoCommand as QUndoCommand
    from qgis.PyQt.QtGui import QUndoStack as QUndoStack
else:
    from qgis.PyQt.QtWidgets import QUndoCommand as QUndoCommand
    from qgis.PyQt.QtWidgets import QUndoStack as QUndoStack

# These spellings work from QGIS 3.22 to 4, but the type stubs know only the ones that came later.
POINT_SOURCE = QgsProcessing.SourceType.TypeVectorPoint  # type: ignore[attr-defined]
ANY_GEOMETRY_SOURCE = QgsProcessing.SourceType.TypeVectorAnyGeometry  # type: ignore[attr-defined]
POLYGON_SOURCE = QgsProcessing.SourceType.TypeVectorPolygon  # type: ignore[attr-defined]
TABLE_SOURCE = QgsProcessing.SourceType.TypeVector  # type: ignore[attr-defined]
ADVANCED = QgsProcessingParameterDefinition.Flag.FlagAdvanced  # type: ignore[attr-defined]
OPTIONAL = QgsProcessingParameterDefinition.Flag.FlagOptional  # type: ignore[attr-defined]
PREFERRED_WKT = QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED  # type: ignore[attr-defined]
METRES = QgsUnitTypes.DistanceUnit.DistanceMeters  # type: ignore[attr-defined]
DEGREE_UNIT = QgsUnitTypes.DistanceUnit.DistanceDegrees  # type: ignore[attr-defined]
POINT_GEOMETRY = QgsWkbTypes.GeometryType.PointGeometry  # type: ignore[attr-defined]
LINE_GEOMETRY = QgsWkbTypes.GeometryType.LineGeometry  # type: ignore[attr-defined]
POLYGON_GEOMETRY = QgsWkbTypes.GeometryType.PolygonGeometry  # type: ignore[attr-defined]
NO_GEOMETRY = QgsWkbTypes.GeometryType.NullGeometry  # type: ignore[attr-defined]


def is_null(value: object) -> bool:
    """NULL is a QVariant in QGIS 3, and None in QGIS 4."""
    return value is None or (isinstance(value, QVariant) and value.isNull())


def is_geographic(crs: QgsCoordinateReferenceSystem) -> bool:
    """QGIS's own answer is false for longitude and latitude that have no code."""
    return crs.isGeographic() or crs.mapUnits() == DEGREE_UNIT


def field_type(number: int) -> Any:
    """What `QgsField` takes and gives for the type that Qt numbers so."""
    holder: Any = QMetaType if VERSION >= 33800 else QVariant
    return holder.Type(number)


def format_and_extension(driver: str, extension: str) -> Any:
    """A plain pair, unless this QGIS 4 has a class for it."""
    pair_class = getattr(sys.modules["qgis.core"], "QgsProcessingFormatExtensionPair", None)
    return pair_class(driver, extension) if pair_class else (driver, extension)


def chosen_raster_format(destination: object) -> str:
    """QGIS 4's dialog names a driver beside the file, such as COG for a .tif."""
    if isinstance(destination, QgsProcessingOutputLayerDefinition) and hasattr(destination, "format"):
        return str(destination.format())
    return ""


def thread_limit(context: QgsProcessingContext) -> int | None:
    """The most threads that the user allows, or None if they have set no limit."""
    limits = [QgsApplication.maxThreads()]
    if VERSION >= 33200:
        limits.append(context.maximumThreads())
    return min((limit for limit in limits if limit > 0), default=None)


def temporary_destination(definition: QgsProcessingDestinationParameter, context: QgsProcessingContext) -> str:
    """In the context's own temporary folder, which it has from QGIS 3.32 on."""
    if VERSION >= 33200:
        return definition.generateTemporaryDestination(context)
    return definition.generateTemporaryDestination()


def save_default_style_in_database(layer: QgsVectorLayer, name: str) -> str:
    """Save the layer's style in its database. Returns an error message, or nothing."""
    if hasattr(layer, "saveStyleToDatabaseV2"):  # QGIS 4, and later releases of 3.44
        return str(layer.saveStyleToDatabaseV2(name, "", True, "")[1])
    return str(layer.saveStyleToDatabase(name, "", True, "") or "")


@contextmanager
def gdal_exceptions() -> Iterator[None]:
    """Make GDAL raise RuntimeError inside the block, and leave its setting as it was for other plugins."""
    from osgeo import gdal, ogr, osr

    modules: tuple[Any, ...] = (gdal, ogr, osr)
    with ExitStack() as stack:
        for module in modules:
            if hasattr(module, "ExceptionMgr"):  # GDAL 3.7
                stack.enter_context(module.ExceptionMgr(useExceptions=True))
            elif not module.GetUseExceptions():
                module.UseExceptions()
                stack.callback(module.DontUseExceptions)
        yield


def release_crss() -> None:
    """Call this when a worker thread has done its work.

    QGIS keeps every CRS in a cache that all threads share. When a thread ends, 30 seconds after its last task, QGIS
    blanks the cached ones that were made on it, and with them the CRS of every layer that has been loaded since.
    No code can avoid making them, since a file writer or a new layer does it unasked. Out of the cache they stay whole,
    and QGIS has no call that takes out only ours. Emptying the cache costs others no more than a second look-up.
    """
    application = QCoreApplication.instance()
    if application and QThread.currentThread() != application.thread():
        QgsCoordinateReferenceSystem.invalidateCache()


def claim_crss(crs: QgsCoordinateReferenceSystem) -> None:
    """Call this on the main thread after `release_crss`, or after a task of QGIS's own.

    A thread that draws the map would else be the first to make this CRS again, and take it along when it ends.
    """
    QgsCoordinateReferenceSystem.invalidateCache()
    for code in filter(None, {"EPSG:4326", crs.authid()}):
        QgsCoordinateReferenceSystem(code)


def command_line_program() -> str:
    """What to type for qgis_process on this system."""
    if sys.platform == "win32":  # in the OSGeo4W Shell, with the name of the package: qgis or qgis-ltr
        return f"qgis_process-{Path(QgsApplication.prefixPath()).name}"
    if sys.platform == "darwin":  # inside the application's bundle
        folder = Path(QgsApplication.applicationDirPath())
        for path in (folder / "qgis_process", folder / "bin/qgis_process"):
            if path.exists():
                return str(path)
    return "qgis_process"
