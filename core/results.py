"""What the Python functions return."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from .columns import Column
from .detection import Detection
from .errors import NoEllipsoidError
from .frames import read_like, transform
from .misplaced import Misplaced
from .outliers.detect import Outliers, judge
from .outliers.fitting import Fit, LocalDetector
from .outliers.search import Search
from .placement import converted
from .progress import Progress, reporting
from .records import label_text, plain_value
from .siting.plan import Plan, site_columns
from .space.metric import distance_text

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from pandas import DataFrame

Found = TypeVar("Found", bound=Detection)


def _data_frame(columns: Sequence[Column], index: Any) -> DataFrame:
    """The columns as a frame. NULL becomes NaN among floats, and NA among whole numbers and texts."""
    import pandas as pd

    types = {int: "Int32", float: "float64", str: "string"}
    rows = np.arange(len(columns[0].known))
    series = {each.name: pd.Series(each.values[rows], dtype=types[each.kind]).where(each.known) for each in columns}
    frame = pd.DataFrame(series)
    return frame if index is None else frame.set_axis(index, axis=0)


def _of_fit(name: str, doc: str) -> Any:
    """A property that gives a member of a result's only fit."""
    return property(lambda result: getattr(result._fit, name), doc=doc)


class DetectionResult(Generic[Found]):
    """What all three detectors give. Each array has a value for every row of the input, in its order.

    Attributes:
        is_judged: False where a row could not be judged; `notes` says why.
        scores: The LOF, the neighbour distance, or the distance from its place. NaN where a row was not judged.
        is_outlier: False for inliers, and where a row was not judged.
    """

    def __init__(self, detection: Found, index: Any) -> None:
        self.detection = detection
        self.index = index  # of the input, if that was a frame or a series
        self.is_judged = detection.records.usable
        self.scores = detection.scores.copy()
        self.is_outlier = detection.is_outlier.copy()

    @cached_property
    def ranks(self) -> np.ndarray:
        """1 for the most isolated point of its group; ties share a rank. 0 where a row was not judged."""
        return self.detection.ranks.copy()

    @cached_property
    def notes(self) -> np.ndarray:
        """Why a row was not judged, or the finding on a misplaced record; None for the others."""
        return self.detection.notes()

    def _summary(self, title: str, *more: str) -> str:
        counts = self.detection.counts
        records = self.detection.records
        parts = [f"{counts.outliers:,} of {counts.judged:,} {'shapes' if records.shapes else 'points'}"]
        if counts.skipped:
            parts.append(f"{counts.skipped:,} not judged")
        if records.grouped_by:
            parts.append(f"{len(records.labels):,} groups by {records.grouped_by}")
        parts += [*more, records.crs.name or "no CRS"]
        return f"<{title}: {'; '.join(parts)}>"


class Result(DetectionResult[Outliers]):
    """Local or global outliers. With groups, the settings as used are in `fits` by label: `fits["oak"].threshold`."""

    neighbors: int = _of_fit("neighbors", "The number of neighbours that was used.")
    threshold: float = _of_fit("threshold", "The threshold that was used.")
    percent: float | None = _of_fit("percent", "As given or as searched; None where the threshold came another way.")
    coincident: str = _of_fit("coincident", "As used: local outliers count features where the locations are too few.")
    search: Search | None = _of_fit("search", "What was tried, if anything: `ks`, `counts` and `t`.")

    def __init__(self, detection: Outliers, index: Any, reference_names: Sequence[Any] = ()) -> None:
        super().__init__(detection, index)
        self.fits = {detection.records.labels[group]: fit for group, fit in detection.fits.items()}
        self._reference_names = reference_names

    def __repr__(self) -> str:
        fit = self.detection.fit
        used = [f"neighbors={fit.neighbors}, threshold={fit.threshold:.5g}"] if fit else []
        is_local = isinstance(self.detection.detector, LocalDetector)
        return self._summary("Local outliers" if is_local else "Global outliers", *used)

    @cached_property
    def inlier_distances(self) -> np.ndarray:
        """From each point that scored as a local outlier to the nearest that did not; NaN for the others."""
        return self.detection.inlier_distances.copy()

    @property
    def nearest_rows(self) -> np.ndarray | None:
        """For each row, the position of the nearest in the reference, or -1. None without a reference."""
        return self.detection.nearest_rows.copy() if self.detection.reference else None

    def score(
        self, new_points: ArrayLike, *, progress: Progress | None = None, workers: int | None = None
    ) -> np.ndarray:
        """Score new points against the fitted ones, which they leave unchanged.

        Args:
            new_points: A GeoDataFrame or a GeoSeries in any CRS, or an array in that of the input.
                A row without a place scores NaN. If the fitted rows are lines or polygons, these may be too.
            progress: Called with the fraction done. Raise from it to cancel.
            workers: The most threads to use. None or -1: all cores.
        """
        fit = self._fit
        metric = self.detection.metric
        records = self.detection.records
        distances = "ellipsoid" if metric.crs.ellipsoid else "planar"
        new = read_like(records, new_points, "new_points", distances, None, with_shapes=bool(fit.locations.shapes))
        if bool(new.crs.ellipsoid) != bool(metric.crs.ellipsoid):
            raise NoEllipsoidError(records.name if new.crs.ellipsoid else new.name, compared=True)
        scores = np.full(len(new), np.nan)
        with reporting(progress, workers):
            new = converted(new, metric, transform)
            if len(rows := np.flatnonzero(new.usable)):
                scores[rows] = fit.model.score(new.geometries(rows))
        return scores

    def flags(self, scores: ArrayLike) -> np.ndarray:
        """Which of these `scores` are those of outliers, without regard to `min_distance`."""
        return self._fit.flags(scores)

    def as_reference(self) -> Result:
        """The same fit, with a threshold that suits new points."""
        found = self.detection
        fits = {group: fit.as_reference() for group, fit in found.fits.items()}
        return Result(judge(found.detector, found.records, found.placements, fits), self.index, self._reference_names)

    def to_frame(self) -> DataFrame:
        """The fields that QGIS adds to the layer, as a pandas DataFrame on the index of the input."""
        names = self._reference_names
        columns = self.detection.columns(lambda rows: [label_text(plain_value(names[row])) for row in rows.tolist()])
        return _data_frame(columns, self.index)

    @property
    def _fit(self) -> Fit:
        if not self.detection.fit:
            message = "Each group has its own settings: see fits[label]. To judge new points by group, pass reference=."
            raise AttributeError(message)
        return self.detection.fit


class MisplacedResult(DetectionResult[Misplaced]):
    """Misplaced records, with their causes and fixes.

    Attributes:
        suspicions: OUT_SCORE, or NaN: how suspect each record is. The verdicts and the ranks follow it.
        causes: A code such as "swapped" for each outlier, and "label" or "rounded" for some inliers; else None.
        fixes: Rows of x and y in the CRS of the input: where a record probably belongs. NaN unless one repair fits.
        place_fields: The columns that were found to name places.
    """

    def __init__(self, detection: Misplaced, index: Any) -> None:
        super().__init__(detection, index)
        self.suspicions = detection.suspicions
        self.causes = detection.cause_codes()
        self.fixes = detection.fixes.copy()
        self.place_fields = list(dict.fromkeys(column.name for column in detection.used_columns))

    def __repr__(self) -> str:
        return self._summary("Misplaced records", f"{np.count_nonzero(~np.isnan(self.fixes[:, 0])):,} with a fix")

    def to_frame(self) -> DataFrame:
        """The fields that QGIS adds to the layer, as a pandas DataFrame on the index of the input."""
        return _data_frame(self.detection.columns(), self.index)


class SitesResult:
    """New sites in building order. Distances are in metres if there is a CRS.

    Attributes:
        coordinates: Rows of x and y in the CRS of the existing sites, or in degrees if it cannot express a new one.
        candidate_rows: The position of each site among the candidates; None without candidates.
        gaps: From each site to the nearest existing or earlier one.
        mean_distances: The average distance to the nearest site: before any new one, and then after each.
        max_distances: The worst such distance, likewise.
    """

    def __init__(self, plan: Plan, index: Any, is_geo: bool) -> None:
        self.plan = plan
        self.coordinates = plan.coordinates
        self.candidate_rows = plan.candidate_rows
        self.gaps = plan.gaps
        self.mean_distances = plan.means
        self.max_distances = plan.worsts
        self._is_geo = is_geo
        self.index = index  # of the candidates, if they were a frame or a series

    def __repr__(self) -> str:
        plan = self.plan
        shown = [0, -1] if plan.existing else [-1]
        mean = " to ".join(distance_text(value, plan.metric, 4) for value in plan.means[shown])
        worst = " to ".join(distance_text(value, plan.metric, 4) for value in plan.worsts[shown])
        return f"<New sites: {len(plan.new)}; average {mean}; worst {worst}; {plan.crs.name or 'no CRS'}>"

    def to_frame(self) -> DataFrame:
        """The layer that QGIS gives: a GeoDataFrame if the existing sites had geometry, and else with X and Y.

        Sites that were chosen among candidates have their index, so `join` adds a candidate's own columns.
        """
        rows = self.candidate_rows
        x, y = self.coordinates.T
        frame = _data_frame(site_columns(self.plan), rows if self.index is None else self.index[rows])
        if not self._is_geo:
            return frame.assign(X=x, Y=y)
        from geopandas import GeoDataFrame, points_from_xy

        return GeoDataFrame(frame, geometry=points_from_xy(x, y), crs=self.plan.crs.wkt or None)
