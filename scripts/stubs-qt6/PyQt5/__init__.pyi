# The stubs of QGIS and of qgis.PyQt name PyQt5. With this folder first on its path, mypy finds PyQt6 there.
