"""From layers of points and an area to the new sites in building order."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Callable, Optional, cast

import numpy as np

from ...language import number, tr
from .. import progress
from ..columns import Column, counted, measured, texts
from ..errors import InvalidArgumentError, SettingError, check_choice, is_whole_between
from ..neighbors.locations import distinct_locations
from ..placement import converted, place
from ..records import Frozen, Records
from ..space.area import Area
from ..space.geodesy import cartesian, is_on_globe
from ..space.metric import Crs, Metric, Transform, is_expressible
from ..town_list import nearest_towns
from .network import Network
from .study_area import Mesh, Points, convex_hull, mended

MAX_NEW_SITES = 1_000
GOALS = ("average", "gap")

# Given some layers and their hull, the part of it that is their land. None if they do not keep to the land.
LandFinder = Callable[[list[Records], Area], Optional[Area]]


@dataclass(frozen=True, eq=False)
class Plan(Frozen):
    """The new sites in building order. Distances are in metres, if the CRS is known."""

    goal: str
    asked: int  # how many sites were asked for
    metric: Metric
    crs: Crs  # that of the existing sites, or its longitude and latitude if it cannot express a new one
    coordinates: np.ndarray  # of the new sites, in `crs`
    near_towns: np.ndarray  # None where the CRS is not on the Earth
    candidate_rows: np.ndarray | None
    gaps: np.ndarray  # from each new site to the nearest existing or earlier one
    means: np.ndarray  # the average gap of the demand: before any new site, and then after each
    worsts: np.ndarray  # its largest gap, likewise
    area_name: str | None  # None for the convex hull
    land_name: str | None  # the countries to whose land the hull was cut, if it was
    weightless: int  # how many points of the demand were left out for having no weight
    outside: int  # how many candidates were left out for lying outside the area

    # For maps. All points from here on are in the metric's coordinates.
    existing: Records | None  # without them, what holds before the first new site is NaN
    demand: Records | None
    candidates: Records | None
    new: np.ndarray
    served: np.ndarray  # the distinct points of the demand, or else points all over the area
    before: np.ndarray  # the gaps of `served` without the new sites
    after: np.ndarray  # and with them

    @property
    def main(self) -> Records:
        """The layer that gives the plan its name and its CRS."""
        return cast(Records, self.existing or self.demand)


def check_count(count: object) -> None:
    if not is_whole_between(count, 1, MAX_NEW_SITES):
        remedy = tr("Give a whole number from 1 to {most_sites}.").format(most_sites=number(MAX_NEW_SITES))
        raise SettingError("count", count, remedy)


def plan_sites(
    existing: Records | None,
    count: int,
    goal: str,
    transform: Transform,
    *,
    area: Area | None = None,
    demand: Records | None = None,
    weights: np.ndarray | None = None,
    candidates: Records | None = None,
    distances: str = "automatic",
    find_land: LandFinder | None = None,
) -> Plan:
    """Add the best site, one at a time. `weights` has a value for each row of `demand`; NaN leaves the row out."""
    check_count(count)
    check_choice("goal", goal, GOALS)
    if area and not area.size > 0:
        raise _covers_nothing(area)

    with progress.share(0.15):
        existing, demand, candidates = (layer and layer.on_globe() for layer in (existing, demand, candidates))
        main = existing or demand
        if not main:
            raise InvalidArgumentError("Give the existing sites, or the points to serve as demand.")
        area = mended(area, main, transform) if area else None
        others = [layer for layer in (demand, candidates) if layer]
        metric = _common_metric(main, others, area, distances, transform)
        converted_sites, sites = _located(existing, metric, transform)
        converted_demand, served = _located(demand, metric, transform, weights)
        converted_candidates, offered = _located(candidates, metric, transform)

    with progress.share(0.1):
        land = mesh = None
        if not (demand and candidates):
            coordinates = np.concatenate([sites.coordinates, served.coordinates, offered.coordinates])
            region = area or convex_hull(coordinates, metric)
            if region.size > 0:
                if find_land and not area:
                    land = find_land([existing, *others] if existing else others, region)
                mesh = Mesh(land or region, len(sites), metric, transform)
            if area and not mesh:
                raise _covers_nothing(area)
        # A candidate or a point to serve is a fit place, also where the world map's coast leaves it in the sea.
        listed = offered or served
        if listed and area:
            listed = listed.only(np.flatnonzero(area.covers(listed.xy, listed.crs, transform, with_boundary=True)))
        if mesh and not demand:
            served = mesh.centres
        if not served:
            text = tr("The points of “{layer}” lie on one spot or one line. Give polygons for the new sites as AREA.")
            raise InvalidArgumentError(text.format(layer=main.name))

    with progress.share(0.1):
        network = Network(sites, served, listed, mesh, anywhere=not candidates, metric=metric)
    gaps_before = network.demand.gaps if sites else np.full(len(served), np.nan)
    added = list(network.add_sites(int(count), goal))

    crs = _crs_for_result(added, metric, transform)
    xy = np.reshape([transform(site.xy, site.crs, crs) for site in added], (-1, 2))
    is_shown = served.weights > 0
    return Plan(
        goal=goal,
        asked=int(count),
        metric=metric,
        crs=crs,
        coordinates=_with_longitudes_like(main, xy, crs),
        near_towns=nearest_towns(xy, crs, transform),
        candidate_rows=np.array([site.rows[0] for site in added], np.intp) if candidates else None,
        gaps=np.array(network.gaps),
        means=np.array(network.means),
        worsts=np.fmin.accumulate(network.worsts),  # each is approximate, and must not seem to rise
        area_name=area.name if area else None,
        land_name=land.name if land else None,
        weightless=int(np.isnan(weights).sum()) if demand and weights is not None else 0,
        outside=len(offered) - len(listed) if candidates else 0,
        existing=converted_sites,
        demand=converted_demand,
        candidates=converted_candidates,
        new=np.reshape([site.coordinates for site in added], (-1, 2)),
        served=served.coordinates[is_shown],
        before=gaps_before[is_shown],
        after=network.demand.gaps[is_shown],
    )


def _covers_nothing(area: Area) -> InvalidArgumentError:
    text = tr("“{layer}” covers no area. Choose a layer with polygons, and check its filter, selection and CRS.")
    return InvalidArgumentError(text.format(layer=area.name))


def _common_metric(
    main: Records, others: list[Records], area: Area | None, distances: str, transform: Transform
) -> Metric:
    """The plane of the main layer's CRS if it is true to scale for every layer, and else its ellipsoid."""
    if area:
        samples = Records.of(area.samples(), crs=area.crs, name=area.name)
        others = [*others, samples]
        # An area may reach a little past the poles. If it is mostly off the globe, its CRS is wrong.
        if area.crs.is_geographic and is_on_globe(samples.coordinates * area.crs.unit).mean() < 0.5:
            Records.of(area.starts, crs=area.crs, name=area.name).on_globe()  # whose error quotes the user's own vertex
    with progress.share(0.5):
        placements = [place(layer, main, distances, transform)[0] for layer in progress.steps(others or [main])]
    return Metric(main.crs, any(placement.metric.on_ellipsoid for placement in placements))


def _located(
    layer: Records | None, metric: Metric, transform: Transform, weights: np.ndarray | None = None
) -> tuple[Records | None, Points]:
    """A layer in the metric's coordinates, and its distinct locations. Rows whose weight is NaN or 0 are left out."""
    if not layer:
        return None, Points.at(np.empty((0, 2)), metric.coordinate_crs, metric, transform)
    placed = converted(replace(layer, coordinates=layer.coordinates[:, :2]), metric, transform)
    placed.check_any_usable()

    weights = np.ones(len(layer)) if weights is None else weights
    if impossible := int(np.count_nonzero((weights < 0) | np.isinf(weights))):
        text = tr("Weights of “{layer}” that are negative or infinite: {impossible}. Correct them, or use others.")
        raise InvalidArgumentError(text.format(layer=layer.name, impossible=number(impossible)))
    rows = np.flatnonzero(placed.usable & (weights > 0))
    if not len(rows):
        text = tr("No usable point of “{layer}” has a weight above 0. Choose a field that holds numbers, or none.")
        raise InvalidArgumentError(text.format(layer=layer.name))
    rows = rows[weights[rows].argsort(kind="stable")]  # the rounding of a sum depends on the order of its terms

    locations = distinct_locations(placed.coordinates[rows])
    sums = np.bincount(locations.of_point, weights[rows] / weights[rows].max())  # relative, so that none overflows
    firsts = rows[np.unique(locations.of_point, return_index=True)[1]]
    positions = cartesian(locations.coordinates, metric.ellipsoid)
    return placed, Points(layer.crs, layer.coordinates[firsts, :2], locations.coordinates, positions, sums, firsts)


def _crs_for_result(sites: list[Points], metric: Metric, transform: Transform) -> Crs:
    """The main layer's CRS, unless a new site lies so far outside its zone that only degrees can say where."""
    if metric.on_ellipsoid and not all(is_expressible(site.xy, site.crs, metric.crs, transform, 1) for site in sites):
        return metric.coordinate_crs
    return metric.crs


def _with_longitudes_like(existing: Records, xy: np.ndarray, crs: Crs) -> np.ndarray:
    """Put longitudes between -180° and 180°, unless those of the existing sites run on beyond that."""
    if not crs.is_geographic:
        return xy
    full_turn = 360 / crs.unit
    existing_x = existing.coordinates[existing.usable, 0]
    runs_beyond = existing.crs.is_geographic and np.abs(existing_x).max() > full_turn / 2
    middle = (existing_x.min() + existing_x.max()) / 2 if runs_beyond else 0
    turns = np.round((xy[:, 0] - middle) / full_turn)
    return np.column_stack([xy[:, 0] - turns * full_turn, xy[:, 1]])


def site_columns(plan: Plan) -> list[Column]:
    return [
        counted("RANK", np.arange(1, len(plan.gaps) + 1)),
        measured("GAP", plan.gaps),
        measured("MEAN_AFTER", plan.means[1:]),
        measured("MAX_AFTER", plan.worsts[1:]),
        texts("NEAR_TOWN", plan.near_towns),
    ]
