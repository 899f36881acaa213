"""Spatial Outliers: a QGIS plugin, whose `core` package also works without QGIS."""

# This file and old_python.py must run on any Python 3.6 or later, so that they can say that it is too old.

import sys

OLDEST_PYTHON = (3, 9)


def classFactory(iface: object) -> object:
    """The entry point that QGIS calls."""
    if sys.version_info < OLDEST_PYTHON:
        from .old_python import OldPythonNotice

        return OldPythonNotice(OLDEST_PYTHON)

    from .plugin import SpatialOutliersPlugin

    return SpatialOutliersPlugin(iface)
