"""What the Python functions return."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from .adapters import read_crs, read_points
from .columns import Column, misplaced_columns, score_columns, site_columns
from .errors import InvalidArgumentError, NoEllipsoidError
from .misplaced import Misplaced
from .misplaced.notes import cause_codes, findings_by_row
from .outliers.analysis import Analysis, judge
from .outliers.detectors import Detector, LocalDetector
from .outliers.fit import Fit
from .outliers.search import SearchTable
from .placement import Metric, Placement
from .progress import Progress, reporting
from .records import Records
from .siting.plan import Plan
from .space.pyproj_crs import transform
from .wording import distance_text, notes_by_row

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from pandas import DataFrame

Outcome = TypeVar("Outcome", Analysis, Misplaced)


def data_frame(columns: Sequence[Column], index: Any) -> DataFrame:
    """NULL is NaN among floats, and NA among whole numbers and texts."""
    import pandas as pd

    types = {int: "Int32", float: "float64", str: "string"}
    series = {each.name: pd.Series(each.values, dtype=types[each.kind]).where(each.known) for each in columns}
    frame = pd.DataFrame(series)
    return frame if index is None else frame.set_axis(index, axis=0)


class Verdicts(Generic[Outcome]):
    """What all three detectors give. Each array has a value for every row of the input, in its order."""

    def __init__(self, analysis: Outcome, index: Any) -> None:
        self.analysis: Outcome = analysis
        self.index = index  # of the input, if that was a frame or a series

    @cached_property
    def is_judged(self) -> np.ndarray:
        """False where a row could not be judged; `notes` says why."""
        return self.analysis.points.usable

    @cached_property
    def scores(self) -> np.ndarray:
        """The LOF, the neighbour distance, or the gap to the main body. NaN where a row was not judged."""
        return np.where(self.is_judged, self.analysis.scores, np.nan)

    @cached_property
    def is_outlier(self) -> np.ndarray:
        """False for inliers, and where a row was not judged."""
        return self.analysis.is_outlier.copy()

    @cached_property
    def ranks(self) -> np.ndarray:
        """1 for the most isolated point of its group; ties share a rank. 0 where a row was not judged."""
        return self.analysis.ranks.copy()

    def _summary(self, kind: str, *more: str) -> str:
        counts, points = self.analysis.counts, self.analysis.points
        parts = [f"{counts.outliers:,} of {counts.judged:,} points"]
        parts += [f"{counts.skipped:,} not judged"] * bool(counts.skipped)
        parts += [f"{len(self.analysis.groups):,} groups by {points.grouped_by}"] * bool(points.grouped_by)
        parts += [*more, points.crs.name or "no CRS"]
        return f"<{kind}: {'; '.join(parts)}>"


class Result(Verdicts[Analysis]):
    """Local or global outliers. The settings as used, such as `threshold`, are in `fits` if there are groups."""

    def __repr__(self) -> str:
        fit = self.analysis.result
        used = [f"neighbors={fit.neighbors}, threshold={fit.threshold:.5g}"] if fit else []
        is_local = isinstance(self.analysis.detector, LocalDetector)
        return self._summary("Local outliers" if is_local else "Global outliers", *used)

    @cached_property
    def notes(self) -> np.ndarray:
        """Why a row was not judged; None for the others."""
        return notes_by_row(self.analysis.points.reasons)

    @cached_property
    def inlier_distances(self) -> np.ndarray:
        """From each point that scored as a local outlier to the nearest that did not; NaN for the others."""
        return self.analysis.inlier_distances.copy()

    @cached_property
    def fits(self) -> dict[Hashable, Fit]:
        """By label, for each group that was judged: its `neighbors`, `threshold`, `percent`, `search` and so on."""
        return {group.label: group.result for group in self.analysis.groups if group.result}

    @property
    def neighbors(self) -> int:
        """As used."""
        return self._fit.neighbors

    @property
    def threshold(self) -> float:
        """As used."""
        return self._fit.threshold

    @property
    def percent(self) -> float | None:
        """As given or as searched; None where the threshold came another way."""
        return self._fit.percent

    @property
    def coincident(self) -> str:
        """As used: local outliers count "features" where the locations are too few."""
        return self._fit.coincident

    @property
    def search(self) -> SearchTable | None:
        """What was tried, if anything: `ks`, `counts`, and `t` with a row per k and a column per count."""
        return self._fit.search

    def to_frame(self) -> DataFrame:
        """The fields that QGIS adds to the layer, as a pandas DataFrame on the index of the input."""
        return data_frame(score_columns(self.analysis), self.index)

    def score(
        self, new_points: ArrayLike, *, progress: Progress | None = None, workers: int | None = None
    ) -> np.ndarray:
        """Score new points against the fitted ones, which they leave unchanged.

        Args:
            new_points: A GeoDataFrame or a GeoSeries in any CRS, or an array in that of the input.
                A row without a place scores NaN.
            progress: Called with the fraction done. Raise from it to cancel.
            workers: The most threads to use. None or -1: all cores.
        """
        fit, metric = self._fit, self.analysis.groups[0].metric
        crs = read_crs(new_points, self.analysis.points.crs, "ellipsoid" if metric.crs.ellipsoid else "planar")
        new = read_points(new_points, "new_points", crs, use_z=fit.dimensions == 3)
        if new.coordinates.shape[1] != fit.dimensions:
            raise InvalidArgumentError(f"New points need {fit.dimensions} columns, like the fitted ones.")
        if bool(crs.ellipsoid) != bool(metric.crs.ellipsoid):
            raise NoEllipsoidError(self.analysis.points.name if crs.ellipsoid else new.name, compared=True)
        scores = np.full(len(new.reasons), np.nan)
        with reporting(progress, workers):
            coordinates = metric.convert(new.coordinates, crs, transform)
            if (has_place := ~np.isnan(coordinates.sum(axis=1))).any():
                scores[has_place] = fit.score_checked(coordinates[has_place])
        return scores

    def flags(self, scores: ArrayLike) -> np.ndarray:
        """Which of these `scores` are those of outliers, without regard to `min_distance`."""
        return self._fit.flags(scores)

    def as_reference(self) -> Result:
        """The same fit, with a threshold that suits new points."""
        analysis = self.analysis
        outcomes = {
            number: group.result.as_reference() if group.result else group.reason
            for number, group in enumerate(analysis.groups)
        }
        return Result(judge(analysis.detector, analysis.points, analysis.frames, lambda *_: outcomes), self.index)

    @cached_property
    def _fit(self) -> Fit:
        if not self.analysis.result:
            raise AttributeError(
                "Each group has its own settings: see fits[label]. To judge new points by group, pass reference=."
            )
        return self.analysis.result


class GroupResult(Result):
    """One of what may be thousands from `outliers_by_group`, so it makes its analysis only if that is needed."""

    def __init__(self, detector: Detector, coordinates: np.ndarray, metric: Metric, fit: Fit) -> None:
        self._given, self._fit, self.index = (detector, coordinates, metric), fit, None
        self.scores, self.is_outlier = fit.scores, fit.is_outlier

    @cached_property
    def analysis(self) -> Analysis:  # type: ignore[override]
        detector, coordinates, metric = self._given
        points = Records.of(coordinates, crs=metric.crs, name="points")
        return judge(detector, points, [Placement(metric, np.ones(1, bool), points, None)], lambda *_: {0: self._fit})


class MisplacedResult(Verdicts[Misplaced]):
    """Misplaced records, with their causes and fixes."""

    def __repr__(self) -> str:
        return self._summary("Misplaced records", f"{np.count_nonzero(~np.isnan(self.fixes[:, 0])):,} with a fix")

    @cached_property
    def causes(self) -> np.ndarray:
        """For an outlier its code, such as "swapped"; None for the others."""
        return cause_codes(self.analysis)

    @cached_property
    def fixes(self) -> np.ndarray:
        """Rows of x and y in the CRS of the input: where a record probably belongs. NaN unless one repair fits."""
        return self.analysis.fixes.copy()

    @cached_property
    def notes(self) -> np.ndarray:
        """The finding as a sentence, or why a row was not judged; None for inliers."""
        return findings_by_row(self.analysis)

    def to_frame(self) -> DataFrame:
        """The fields that QGIS adds to the layer, as a pandas DataFrame on the index of the input."""
        return data_frame(misplaced_columns(self.analysis), self.index)


class SitesResult:
    """New sites in building order. Distances are in metres if there is a CRS."""

    def __init__(self, plan: Plan, index: Any, is_geo: bool) -> None:
        self.plan, self._is_geo = plan, is_geo
        self.index = index  # of the candidates, if they were a frame or a series

    def __repr__(self) -> str:
        plan = self.plan
        mean, worst = (
            " to ".join(distance_text(value, plan.metric, 4) for value in values[[0, -1]])
            for values in (plan.means, plan.worsts)
        )
        return f"<New sites: {len(plan.new)}; average {mean}; worst {worst}; {plan.existing.crs.name or 'no CRS'}>"

    @property
    def coordinates(self) -> np.ndarray:
        """Rows of x and y in the CRS of the existing sites."""
        return self.plan.coordinates

    @property
    def candidate_rows(self) -> np.ndarray | None:
        """The position of each site among the candidates; None without candidates."""
        return self.plan.candidate_rows

    @property
    def gaps(self) -> np.ndarray:
        """From each site to the nearest existing or earlier one."""
        return self.plan.gaps

    @property
    def mean_distances(self) -> np.ndarray:
        """The average distance to the nearest site: before any new one, and then after each."""
        return self.plan.means

    @property
    def max_distances(self) -> np.ndarray:
        """The worst distance to the nearest site: before any new one, and then after each."""
        return self.plan.worsts

    def to_frame(self) -> DataFrame:
        """The layer that QGIS gives: a GeoDataFrame if the existing sites had geometry, and else with X and Y.

        Sites that were chosen among candidates have their index, so `join` adds a candidate's own columns.
        """
        rows, (x, y) = self.candidate_rows, self.coordinates.T
        frame = data_frame(site_columns(self.plan), rows if self.index is None else self.index[rows])
        if not self._is_geo:
            return frame.assign(X=x, Y=y)
        from geopandas import GeoDataFrame, points_from_xy

        return GeoDataFrame(frame, geometry=points_from_xy(x, y), crs=self.plan.existing.crs.wkt or None)
