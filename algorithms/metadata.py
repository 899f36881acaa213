"""The settings of a run, as keywords in the metadata of its layers: NEIGHBORS=3, THRESHOLD_USED=8.5 and so on."""

from __future__ import annotations

from collections.abc import Mapping

from qgis.core import QgsLayerMetadata, QgsMapLayer
from qgis.PyQt.QtXml import QDomDocument

VOCABULARY = "spatial-outliers"


def settings_of(layer: QgsMapLayer) -> dict[str, str]:
    """By the name of the parameter or result. Empty if the layer has none."""
    return _settings(layer.metadata())


def stored_settings(layer: QgsMapLayer | None) -> dict[str, str]:
    """The same, but a layer that a script has opened first gets the metadata that lies with its file."""
    if layer is None:
        return {}
    if not (layer.metadata().keywords() or layer.metadata().abstract()):
        layer.loadDefaultMetadata()
    return settings_of(layer)


def listed(settings: Mapping[str, str], name: str) -> list[str]:
    """The fields that a setting names."""
    return list(filter(None, settings.get(name, "").split(";")))


def with_settings(metadata: QgsLayerMetadata, settings: Mapping[str, object]) -> QgsLayerMetadata:
    """A copy that has these settings too. None removes one."""
    merged = {**_settings(metadata), **settings}
    copy = QgsLayerMetadata(metadata)
    copy.addKeywords(VOCABULARY, [f"{name}={value}" for name, value in merged.items() if value is not None])
    return copy


def as_qmd(metadata: QgsLayerMetadata) -> str:
    """The XML in which QGIS stores it."""
    document = QDomDocument("qgis")
    root = document.createElement("qgis")
    document.appendChild(root)
    metadata.writeMetadataXml(root, document)
    return str(document.toString())


def _settings(metadata: QgsLayerMetadata) -> dict[str, str]:
    pairs = (keyword.partition("=") for keyword in metadata.keywords(VOCABULARY))
    return {name: value for name, _, value in pairs}
