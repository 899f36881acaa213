"""QGIS 4 as far as it can be had without a build of it: the real PyQt6, and hollow stand-ins for QGIS and GDAL.

`scripts/dev test-qt6` runs this folder, in an environment of its own.
"""

import sys
from importlib import import_module
from types import ModuleType

import pytest
from PyQt6 import QtGui, sip
from PyQt6.QtWidgets import QApplication

QGIS_VERSION = 40200
# Of the classes that Qt 6 moved from QtWidgets to QtGui, `qgis.PyQt` takes only these back.
TAKEN_BACK = ("QAction", "QActionGroup", "QShortcut")


class Hollow(type):
    """A class that can be subclassed and called, and has any attribute."""

    def __getattr__(cls, name):
        setattr(cls, name, hollow(name))
        return getattr(cls, name)


def hollow(name):
    if name.startswith("__"):
        raise AttributeError(name)
    return Hollow(name, (), {"__init__": lambda *_, **__: None})


def add_module(name, /, **contents):
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(contents)
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
    return module


def names_in(module):
    return {name: value for name, value in vars(module).items() if not name.startswith("_")}


add_module("qgis")
add_module("qgis.PyQt")
add_module("qgis.PyQt.sip", **names_in(sip))
for part in ("QtCore", "QtGui", "QtWidgets", "QtXml"):
    add_module(f"qgis.PyQt.{part}", **names_in(import_module(f"PyQt6.{part}")))
vars(sys.modules["qgis.PyQt.QtWidgets"]).update({name: getattr(QtGui, name) for name in TAKEN_BACK})

add_module("osgeo")
for part in ("qgis.core", "qgis.gui", "qgis.processing", "qgis.utils", "osgeo.gdal", "osgeo.ogr", "osgeo.osr"):
    add_module(part, __getattr__=hollow)
sys.modules["qgis.core"].Qgis = Hollow("Qgis", (), {"versionInt": lambda: QGIS_VERSION})


@pytest.fixture(scope="session", autouse=True)
def application():
    return QApplication([])
