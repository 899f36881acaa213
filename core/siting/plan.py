"""From layers of points and an area to the new sites in building order."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

import numpy as np

from .. import progress
from ..checks import check_choice, check_whole
from ..errors import EmptyAreaError
from ..limits import MAX_NEW_SITES
from ..placement import Metric, place
from ..records import Frozen, Records
from ..space.crs import Transform
from ..space.geodesy import cartesian
from .area import Area, convex_hull
from .cells import Mesh
from .located import Located
from .network import Network

GOALS = {"average": Network.shortening_average, "gap": Network.closing_largest_gap}
CELLS_PER_SITE, FEWEST_CELLS, MOST_CELLS = 10, 50_000, 2_000_000


@dataclass(frozen=True, eq=False)
class Plan(Frozen):
    """The new sites in building order. Distances are in metres, if the CRS is known."""

    goal: str
    asked: int
    metric: Metric
    coordinates: np.ndarray  # in the CRS of the existing sites
    candidate_rows: np.ndarray | None
    gaps: np.ndarray  # to the nearest existing or earlier site
    means: np.ndarray  # before any new site, and then after each
    worsts: np.ndarray  # likewise
    area_name: str | None  # none for the convex hull
    weightless: int  # demand points left out for having no weight
    outside: int  # candidates left out for lying outside the area
    # In the metric's coordinates:
    existing: Records
    demand: Records | None
    candidates: Records | None
    new: np.ndarray
    served: np.ndarray  # the distinct demand points, or else points all over the area,
    before: np.ndarray  # and their distances to the nearest site
    after: np.ndarray


def check_count(count: object) -> None:
    check_whole("count", count, 1, MAX_NEW_SITES)


def plan_sites(
    existing: Records,
    count: int,
    goal: str,
    transform: Transform,
    *,
    area: Area | None = None,
    demand: Records | None = None,
    weights: np.ndarray | None = None,
    candidates: Records | None = None,
    distances: str = "automatic",
) -> Plan:
    """Add the best site, one at a time. `weights` has a value for each row of `demand`; NaN leaves the row out."""
    check_count(count)
    check_choice("goal", goal, GOALS)
    if area and not area.size > 0:
        raise EmptyAreaError(area.name, is_hull=False)
    with progress.share(0.15):
        existing = existing.on_globe()
        demand, candidates = demand and demand.on_globe(), candidates and candidates.on_globe()
        area = area and area.joined_around(existing, transform)
        outline = Records.of(area.starts, crs=area.crs, name=area.name).on_globe() if area else None
        metric = _common_metric(existing, [*filter(None, (demand, candidates, outline))], distances, transform)
        sites = Located(existing, metric, transform)
        served = Located(demand, metric, transform, weights) if demand else None
        offered = Located(candidates, metric, transform) if candidates else None
    with progress.share(0.1):
        mesh = None if served and offered else _mesh(area, sites, served, offered, metric, transform)
    with progress.share(0.1):
        listed, rows, options = offered or served, sites.rows[:0], sites.places[:0]
        if listed:
            allowed = listed.covered_by(area, transform)
            rows, options = listed.rows[allowed], listed.places[allowed]
        weighted = (served.places, served.weights) if served else None
        network = Network(sites.places, weighted, mesh, options, not offered, metric.ellipsoid)

    before, means, worsts = network.demand.distances, [network.mean], [network.worst]
    gaps, chosen, new, coordinates = [], [], np.empty((0, 2)), np.empty((0, 2))
    for _ in progress.steps(range(int(count))):
        if (choice := GOALS[goal](network)) is None:
            break
        if isinstance(choice, int):
            chosen.append(rows[choice])
            source = cast(Located, listed).source
            xy, crs = source.coordinates[chosen[-1:], :2], source.crs
        else:
            xy, crs = choice[None], cast(Mesh, mesh).cells.area.crs
        new = np.vstack([new, metric.convert(xy, crs, transform)])
        coordinates = np.vstack([coordinates, transform(xy, crs, existing.crs)])
        gaps.append(network.add(cartesian(new[-1:], metric.ellipsoid)[0]))
        means.append(network.mean)
        worsts.append(min(network.worst, worsts[-1]))  # each is found only to within rounding

    if mesh and not served:
        counted = mesh.cells.inside
        spots = metric.convert(mesh.cells.centres[counted], mesh.cells.area.crs, transform)
    else:
        counted, spots = np.ones(len(before), bool), cast(Located, served).coordinates
    return Plan(
        goal=goal,
        asked=int(count),
        metric=metric,
        coordinates=_with_longitudes_like(existing, coordinates),
        candidate_rows=np.array(chosen, np.intp) if offered else None,
        gaps=np.array(gaps),
        means=np.array(means),
        worsts=np.array(worsts),
        area_name=area.name if area else None,
        weightless=int(np.isnan(weights).sum()) if served and weights is not None else 0,
        outside=len(offered.rows) - len(rows) if offered else 0,
        existing=sites.points,
        demand=served.points if served else None,
        candidates=offered.points if offered else None,
        new=new,
        served=spots,
        before=before[counted],
        after=network.demand.distances[counted],
    )


def _common_metric(existing: Records, others: list[Records], distances: str, transform: Transform) -> Metric:
    """The plane of the existing sites' CRS serves only if it is true for every layer."""
    layers = progress.steps(others or [existing], [1] * (len(others) + 2))  # which leaves some of the bar
    curved = [place(layer, existing, distances, transform)[0].metric.on_ellipsoid for layer in layers]
    return Metric(existing.crs, any(curved))


def _mesh(
    area: Area | None,
    sites: Located,
    served: Located | None,
    offered: Located | None,
    metric: Metric,
    transform: Transform,
) -> Mesh | None:
    given = [layer.coordinates for layer in (sites, served, offered) if layer]
    region = area or convex_hull(np.concatenate(given), metric)

    def locate(xy: np.ndarray) -> np.ndarray:
        with progress.share(0):
            return cartesian(metric.convert(xy, region.crs, transform), metric.ellipsoid)

    count = min(max(CELLS_PER_SITE * len(sites.rows), FEWEST_CELLS), MOST_CELLS)
    if region.size > 0 and (mesh := Mesh(region, count, locate)).cells.inside.any():
        return mesh
    if area or not served:
        raise EmptyAreaError(area.name if area else sites.source.name, is_hull=not area)
    return None  # all points lie on one line, so the best site is on a demand point


def _with_longitudes_like(existing: Records, xy: np.ndarray) -> np.ndarray:
    """From -180° to 180°, unless the existing sites run on beyond that."""
    if existing.crs.is_geographic:
        x, turn = existing.coordinates[existing.usable, 0], 360 / existing.crs.unit
        middle = (x.min() + x.max()) / 2 if np.abs(x).max() > turn / 2 else 0
        xy[:, 0] -= turn * np.round((xy[:, 0] - middle) / turn)
    return xy
