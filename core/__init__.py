"""Spatial outlier detection for arrays and GeoDataFrames. It needs numpy and scipy; nothing here knows QGIS.

Python users call the functions of `api`. To read the code, start at `records`, which every algorithm takes, and
`detection`, which every detector returns. The algorithms themselves are in `outliers`, `misplaced` and `siting`.

A *record* is a row of the input. Records with the same *label* form a *group*, which is judged on its own.
A *placement* is the records in the coordinates in which their distances are measured.
"""

from .api import global_outliers, local_outliers, misplaced_records, outliers_by_group, suggest_sites
from .errors import InvalidArgumentError, OutlierError, TooFewError, TooLargeError
from .outliers.detectors import GlobalDetector, LocalDetector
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
