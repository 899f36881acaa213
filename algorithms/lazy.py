"""The modules that a run needs. Each is imported when first used, so QGIS starts without numpy, SciPy or GDAL."""

# Every name here is for others to import.
# mypy: implicit-reexport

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
    misplaced = _LazyModule("..core.misplaced")
    outliers = _LazyModule("..core.outliers")
    progress = _LazyModule("..core.progress")
    siting = _LazyModule("..core.siting")
    misplaced_summary = _LazyModule("..report.misplaced_summary")
    outlier_summary = _LazyModule("..report.outlier_summary")
    sites_summary = _LazyModule("..report.sites_summary")
    geometry_column = _LazyModule(".read.geometry_column")
    land = _LazyModule(".read.land")
    apply = _LazyModule(".review.apply")
    new_review = _LazyModule(".review.new_review")
    opening = _LazyModule(".read.opening")
    result_tables = _LazyModule(".result_tables")
    run = _LazyModule(".run")
    setup = _LazyModule(".setup")
    styles = _LazyModule(".styles")
    load_result = _LazyModule(".write.load_result")
