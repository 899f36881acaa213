# Of the classes that Qt 6 moved to QtGui, QGIS takes only these back.
from PyQt6.QtGui import QAction as QAction
from PyQt6.QtGui import QActionGroup as QActionGroup
from PyQt6.QtGui import QShortcut as QShortcut
from PyQt6.QtWidgets import *  # noqa: F403
