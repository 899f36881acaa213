"""From layers of points and an area to the new sites in building order."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Optional, cast

import numpy as np

from ...language import number, tr
from .. import progress
from ..columns import Column, counted, measured, texts
from ..errors import InvalidArgumentError, SettingError, check_choice, is_whole_between
from ..placement import place
from ..records import Frozen, Records
from ..space.area import Area
from ..space.geodesy import cartesian, is_on_globe
from ..space.metric import Crs, Metric, Transform, is_expressible
from ..town_list import nearest_towns
from .goals import close_largest_gap, shorten_average_gap
from .network import Network, NewSite, Options, PointSet
from .study_area import Mesh, convex_hull, mended

MAX_NEW_SITES = 1_000

Goal = Callable[[Network], Optional[NewSite]]
# Given some layers and their hull, the part of it that is their land. None if they do not keep to the land.
LandFinder = Callable[[list[Records], Area], Optional[Area]]
GOALS: dict[str, Goal] = {"average": shorten_average_gap, "gap": close_largest_gap}

# The area is cut into cells in its own CRS. Averages are taken over their centres, by their size on the ground.
CELLS_PER_SITE = 10
FEWEST_CELLS = 50_000
MOST_CELLS = 2_000_000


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
        metric = _common_metric(main, demand, candidates, area, distances, transform)
        sites = PointSet.of(existing, metric, transform) if existing else None
        to_serve = PointSet.of(demand, metric, transform, weights) if demand else None
        offered = PointSet.of(candidates, metric, transform) if candidates else None

    with progress.share(0.1):
        land = mesh = None
        if not (to_serve and offered):
            given = [points for points in (sites, to_serve, offered) if points]
            region = area or convex_hull(np.concatenate([points.coordinates for points in given]), metric)
            if find_land and not area and region.size > 0:
                land = find_land([points.source for points in given], region)
            mesh = _mesh(land or region, len(sites.rows) if sites else 0, metric, transform)
            if area and not mesh:
                raise _covers_nothing(area)
        served = to_serve or mesh
        if not served:
            text = tr(
                "The points of “{layer}” enclose no area, because they lie on one spot or one line. "
                "Give the polygons that new sites may lie in as AREA."
            )
            raise InvalidArgumentError(text.format(layer=main.name))

    with progress.share(0.1):
        listed = offered or to_serve
        # A candidate or a point to serve is a fit place, also where the world map's coast leaves it in the sea.
        if listed and area:
            listed = listed.within(area, transform)
        options = Options(listed, None if offered else mesh)
        network = Network(sites.positions if sites else served.positions[:0], served, options, metric.ellipsoid)

    gaps_before = network.demand.gaps if sites else np.full(len(served.positions), np.nan)
    added = _add_sites(network, int(count), GOALS[goal], metric, transform)

    crs = _crs_for_result(main.crs, added, metric, transform)
    xy = np.reshape([transform(site.xy[None], site.crs, crs) for site in added], (-1, 2))
    shown, shown_coordinates = _points_to_show(served, metric, transform)
    return Plan(
        goal=goal,
        asked=int(count),
        metric=metric,
        crs=crs,
        coordinates=_with_longitudes_like(main, xy, crs),
        near_towns=nearest_towns(xy, crs, transform),
        candidate_rows=np.array([site.row for site in added], np.intp) if offered else None,
        gaps=np.array(network.gaps),
        means=np.array(network.means),
        worsts=np.fmin.accumulate(network.worsts),  # each is approximate, and must not seem to rise
        area_name=area.name if area else None,
        land_name=land.name if land else None,
        weightless=int(np.isnan(weights).sum()) if demand and weights is not None else 0,
        outside=len(offered.rows) - len(options.positions) if offered else 0,
        existing=sites.converted if sites else None,
        demand=to_serve.converted if to_serve else None,
        candidates=offered.converted if offered else None,
        new=np.reshape([metric.convert(site.xy[None], site.crs, transform) for site in added], (-1, 2)),
        served=shown_coordinates,
        before=gaps_before[shown],
        after=network.demand.gaps[shown],
    )


def _covers_nothing(area: Area) -> InvalidArgumentError:
    text = tr("“{layer}” covers no area. Choose a layer with polygons, and check its filter, selection and CRS.")
    return InvalidArgumentError(text.format(layer=area.name))


def _common_metric(
    existing: Records,
    demand: Records | None,
    candidates: Records | None,
    area: Area | None,
    distances: str,
    transform: Transform,
) -> Metric:
    """The plane of the existing sites' CRS if it is true to scale for every layer, and else its ellipsoid."""
    others = [layer for layer in (demand, candidates) if layer]
    if area:
        others.append(_samples_on_globe(area))
    on_ellipsoid = False
    with progress.share(0.5):
        for layer in progress.steps(others or [existing]):
            (placement,) = place(layer, existing, distances, transform)
            on_ellipsoid |= placement.metric.on_ellipsoid
    return Metric(existing.crs, on_ellipsoid)


def _samples_on_globe(area: Area) -> Records:
    """An area may reach a little past the poles. If it is mostly off the globe, its CRS is wrong."""
    samples = Records.of(area.samples(), crs=area.crs, name=area.name)
    if area.crs.is_geographic and is_on_globe(samples.coordinates * area.crs.unit).mean() < 0.5:
        Records.of(area.starts, crs=area.crs, name=area.name).on_globe()  # whose error quotes the user's own vertex
    return samples


def _mesh(region: Area, site_count: int, metric: Metric, transform: Transform) -> Mesh | None:
    """Cells over the region, unless it is empty."""

    def to_positions(xy: np.ndarray) -> np.ndarray:
        with progress.share(0):
            return cartesian(metric.convert(xy, region.crs, transform), metric.ellipsoid)

    if region.size > 0:
        cell_count = min(max(CELLS_PER_SITE * site_count, FEWEST_CELLS), MOST_CELLS)
        mesh = Mesh(region, cell_count, to_positions)
        if mesh.cells.inside.any():
            return mesh
    return None


def _add_sites(network: Network, count: int, goal: Goal, metric: Metric, transform: Transform) -> list[NewSite]:
    """Add `count` sites to the network, or fewer if no further one would help."""
    added = []
    for _ in progress.steps(range(count)):
        # Until there is a site, no gap is larger than another.
        site = goal(network) if network.has_sites else shorten_average_gap(network)
        if site is None:
            break
        coordinates = metric.convert(site.xy[None], site.crs, transform)
        network.add(cartesian(coordinates, metric.ellipsoid)[0])
        added.append(site)
    return added


def _points_to_show(served: PointSet | Mesh, metric: Metric, transform: Transform) -> tuple[np.ndarray, np.ndarray]:
    """Which rows of the demand belong on a map, and their coordinates."""
    if isinstance(served, PointSet):
        return np.ones(len(served.rows), bool), served.coordinates
    inside = served.cells.inside
    return inside, metric.convert(served.cells.centres[inside], served.crs, transform)


def _crs_for_result(crs: Crs, sites: list[NewSite], metric: Metric, transform: Transform) -> Crs:
    """The existing sites' CRS, unless a new site lies so far outside its zone that only degrees can say where."""
    if not (crs.base and metric.on_ellipsoid):
        return crs
    expressible = [is_expressible(site.xy[None], site.crs, crs, transform, metres=1) for site in sites]
    return crs if np.all(expressible) else crs.base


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
