"""The modules that a run needs. Each is imported when first used, so QGIS starts without numpy, SciPy or GDAL."""

# Every name here is for others to import.
# mypy: implicit-reexport
# ruff: noqa: F401

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any


class _LazyModule:
    """Stands for a module, and imports it when one of its members is asked for."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, member: str) -> Any:
        return getattr(import_module(self._name, __package__), member)


if TYPE_CHECKING:
    from ..core import misplaced, outliers, progress, siting
    from ..report import misplaced_summary, outlier_summary, sites_summary
    from . import result_tables, run, setup, styles
    from .read import geometry_column, land, opening
    from .review import apply, new_review
    from .write import load_result
else:
    for package, names in {
        "..core.": ["misplaced", "outliers", "progress", "siting"],
        "..report.": ["misplaced_summary", "outlier_summary", "sites_summary"],
        ".": ["result_tables", "run", "setup", "styles"],
        ".read.": ["geometry_column", "land", "opening"],
        ".review.": ["apply", "new_review"],
        ".write.": ["load_result"],
    }.items():
        globals().update({name: _LazyModule(package + name) for name in names})
