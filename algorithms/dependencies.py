"""Saying what to install when a Python package is missing."""

from __future__ import annotations

import sys
from importlib import import_module

from ..language import tr
from .compat import QgsProcessingException


def require(*modules: str) -> None:
    for module in modules:
        try:
            import_module(module)
        except ImportError as error:
            package = module.partition(".")[0]
            cause = tr("The Python package {package} is missing or broken ({error}).")
            raise QgsProcessingException(
                " ".join([cause, _remedy(), tr("Then restart QGIS.")]).format(package=package, error=error)
            ) from error


def _remedy() -> str:
    if "conda" in sys.version:
        return tr("Install it in this environment with: conda install -c conda-forge {package}")
    return {
        "win32": tr("Run the OSGeo4W Setup program, choose Advanced Install and select python3-{package}."),
        "darwin": tr(
            "Some macOS installers of QGIS 3 leave it out. Install QGIS 4, or QGIS from conda-forge with: "
            "conda create -n qgis -c conda-forge qgis scipy matplotlib"
        ),
    }.get(
        sys.platform,
        tr("Install it with your package manager; on Debian or Ubuntu: sudo apt install python3-{package}"),
    )
