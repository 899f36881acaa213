"""The arguments with which qgis_process repeats a run, in the folder of its data."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem, QgsProcessingParameterDefinition, QgsReferencedRectangle

from .arguments import Arguments


def command_line(given: Arguments, crs: QgsCoordinateReferenceSystem) -> dict[str, object]:
    """By parameter. `crs` is that of the input."""
    values = {each.name(): _value(given, each, crs) for each in given.algorithm.parameterDefinitions()}
    return {name: value for name, value in values.items() if value is not None} | {"OUTPUT": "repeated.gpkg"}


def settings(given: Arguments) -> dict[str, object]:
    """The same without the destinations, and with the algorithm."""
    definitions = [each for each in given.algorithm.parameterDefinitions() if not each.isDestination()]
    crs = given.sources["INPUT"].crs
    return {"ALGORITHM": given.algorithm.id()} | {each.name(): _value(given, each, crs) for each in definitions}


def _value(given: Arguments, definition: QgsProcessingParameterDefinition, crs: QgsCoordinateReferenceSystem) -> object:
    """None leaves the parameter out."""
    name = definition.name()
    kind = definition.type()
    if name in given.sources:
        return given.sources[name].short_address  # a whole address might hold a password
    if kind == "enum":
        return given.algorithm.parameterAsEnum(given.parameters, name, given.context)
    if kind == "boolean":
        return str(given.flag(name)).lower()
    if not given.is_set(name) or (definition.isDestination() and kind != "rasterDestination"):
        return None
    if kind == "rasterDestination":
        return "repeated.tif"
    if kind == "crs":
        return _crs_text(given.crs(name))
    if kind == "extent":
        return _extent_text(given.extent(name, crs))
    value = given.raw(name)
    return (";".join(value) or None) if isinstance(value, list) else value


def _crs_text(crs: QgsCoordinateReferenceSystem) -> str | None:
    return (crs.authid() or f"PROJ:{crs.toProj()}") if crs.isValid() else None


def _extent_text(box: QgsReferencedRectangle | None) -> str | None:
    if box is None:
        return None
    code = f" [{box.crs().authid()}]" if box.crs().authid() else ""
    return f"{box.xMinimum()},{box.xMaximum()},{box.yMinimum()},{box.yMaximum()}{code}"
