"""Spatial outlier detection for arrays and GeoDataFrames. It needs numpy and scipy; nothing here knows QGIS.

Python users call the functions of `api`. To read the code, start at `records`, which every algorithm takes, and
`detection`, which every detector returns. The algorithms themselves are in `outliers`, `misplaced` and `siting`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import global_outliers, local_outliers, misplaced_records, outliers_by_group, suggest_sites
    from .errors import InvalidArgumentError, OutlierError, TooFewError, TooLargeError
    from .outliers.fitting import GlobalDetector, LocalDetector
    from .results import MisplacedResult, Result, SitesResult
    from .space.geodesy import WGS84, Ellipsoid

__all__ = [
    "WGS84",
    "Ellipsoid",
    "GlobalDetector",
    "InvalidArgumentError",
    "LocalDetector",
    "MisplacedResult",
    "OutlierError",
    "Result",
    "SitesResult",
    "TooFewError",
    "TooLargeError",
    "global_outliers",
    "local_outliers",
    "misplaced_records",
    "outliers_by_group",
    "suggest_sites",
]


def __getattr__(name: str) -> object:
    """Import each name on first use, so that a run in QGIS loads only its own algorithm."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    lightest_first = (".errors", ".space.geodesy", ".outliers.fitting", ".api")
    modules = (import_module(module, __name__) for module in lightest_first)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return __all__
