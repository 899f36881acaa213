"""Styles that are stored in a database."""

from __future__ import annotations

from typing import Callable

from qgis.core import QgsMapLayer

# Where QGIS keeps the styles of a database, and what ours is called there.
TABLE, NAME = "layer_styles", "spatial_outliers"

Style = Callable[[QgsMapLayer], None]


def retiring(of_table: str) -> list[str]:
    """SQL that makes way for a new default style among the rows that meet this condition. The user's own stay."""
    return [
        f"DELETE FROM {TABLE} WHERE {of_table} AND styleName = '{NAME}'",  # nosec B608: callers quote their values
        f"UPDATE {TABLE} SET useAsDefault = FALSE WHERE {of_table}",  # nosec B608
    ]
