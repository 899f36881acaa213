"""The modules that a run needs. Each is imported when first used, so QGIS starts without numpy, SciPy or GDAL."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = [
    "contents",
    "misplaced",
    "misplaced_summary",
    "outlier_summary",
    "outliers",
    "setup",
    "sites_summary",
    "siting",
    "steps",
    "styles",
]


class _LazyModule:
    """Stands for a module, and imports it when one of its members is asked for."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, member: str) -> Any:
        return getattr(import_module(self._name, __package__), member)


if TYPE_CHECKING:
    from ..core import misplaced, outliers, siting
    from ..report import misplaced_summary, outlier_summary, sites_summary
    from . import contents, steps, styles
    from .parameters import setup
else:
    misplaced = _LazyModule("..core.misplaced")
    outliers = _LazyModule("..core.outliers")
    siting = _LazyModule("..core.siting")
    misplaced_summary = _LazyModule("..report.misplaced_summary")
    outlier_summary = _LazyModule("..report.outlier_summary")
    sites_summary = _LazyModule("..report.sites_summary")
    contents = _LazyModule(".contents")
    setup = _LazyModule(".parameters.setup")
    steps = _LazyModule(".steps")
    styles = _LazyModule(".styles")
