"""Point sets with known errors: airports and generated patterns with planted ones, and a folder of real sets."""

import csv
from dataclasses import dataclass, replace

import airportsdata
import numpy as np
from scipy.spatial import cKDTree

from spatial_outliers.core import WGS84

UNCLEAR = -1
SLIPS = {
    "sign": [lambda x, y: (-x, y), lambda x, y: (x, -y), lambda x, y: (-x, -y)],
    "swapped": [lambda x, y: (y, x), lambda x, y: (-y, -x), lambda x, y: (y, -x)],
    "decimal": [
        lambda x, y: (x * 10, y),
        lambda x, y: (x / 10, y),
        lambda x, y: (x, y * 10),
        lambda x, y: (x, y / 10),
        lambda x, y: (x / 100, y / 100),
        lambda x, y: (x * 1e6, y * 1e6),
    ],
}


@dataclass(frozen=True)
class PointSet:
    xy: np.ndarray
    groups: np.ndarray
    errors: np.ndarray  # 1, 0 or UNCLEAR
    in_degrees: bool = True

    @classmethod
    def clean(cls, xy, labels=None, in_degrees=True):
        groups = np.zeros(len(xy), int) if labels is None else np.unique(labels, return_inverse=True)[1]
        return cls(np.array(xy, float), groups, np.zeros(len(xy), int), in_degrees)

    def cartesian(self, xy):
        return WGS84.geocentric(xy) if self.in_degrees else xy

    def distances_to_group(self, xy, groups):
        """From each place to the nearest point of a group; infinite off the globe."""
        distances = np.empty(len(xy))
        for group in np.unique(groups):
            tree = cKDTree(self.cartesian(self.xy[self.groups == group]))
            distances[groups == group] = tree.query(self.cartesian(xy[groups == group]))[0]
        return np.where(self.in_degrees & (np.abs(xy) > [360, 90]).any(axis=1), np.inf, distances)


def read_folder(folder):
    """CSV files that start with lon, lat or x, y, and may have the columns `group` and `error`."""
    for path in sorted(folder.glob("*.csv")):
        with path.open(newline="", encoding="utf-8") as file:
            columns = {name: values for name, *values in zip(*csv.reader(file))}
        points = PointSet.clean(np.transpose(list(columns.values())[:2]), columns.get("group"), "lon" in columns)
        yield path.stem, replace(points, errors=np.array(columns.get("error", points.errors), int))


def clean_sets(rng):
    airports = list(airportsdata.load().values())

    def grouped(field, keep):
        kept = [airport for airport in airports if keep(airport["country"]) and airport["lon"] and airport["lat"]]
        return PointSet.clean([(each["lon"], each["lat"]) for each in kept], [each[field] for each in kept])

    yield "airports by country", grouped("country", lambda country: country != "US")
    yield "US airports by state", grouped("subd", lambda country: country == "US")
    yield "Brazilian airports by state", grouped("subd", lambda country: country == "BR")
    yield "Indonesian airports", grouped("country", lambda country: country == "ID")

    towns = rng.uniform((20, 44), (27, 48), (80, 2))
    homes = towns[np.where(rng.random(3000) < 0.8, 0, rng.integers(80, size=3000))]
    yield "one dominant city", PointSet.clean(rng.normal(homes, 0.03))

    islands = np.cumsum(rng.exponential((0.6, 0.3), (9, 2)), axis=0) + (178, -20)
    xy = rng.normal(islands[rng.choice(9, 600, p=rng.dirichlet(np.ones(9)))], 0.07)
    yield "islands across 180°", PointSet.clean((xy + 180) % 360 - 180)

    tracks = [_track(rng) for _ in range(5)]
    yield "birds with excursions", PointSet.clean(np.vstack(tracks), np.arange(5).repeat(list(map(len, tracks))))


def _track(rng):
    nest = rng.normal((13.2, 54.3), 0.003)
    fixes = [rng.normal(nest, rng.lognormal(-6, 1.2, (1200, 1)))]
    for length in rng.integers(2, 20, 6):
        headings = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.4, length).cumsum()
        steps = np.column_stack([np.cos(headings), np.sin(headings)]) * rng.uniform(0.01, 0.1, (length, 1))
        fixes.append(nest + steps.cumsum(axis=0))
    return np.vstack(fixes)


def with_errors(points, rng):
    """Slips, zeros, copies, wrong digits and namesakes in other groups, a tenth of them as stacks or huddles.

    What lands within 50 km of a true point of its group is unclear.
    """
    xy = points.xy.copy()
    errors = points.errors.copy()
    slips = [slip for kind in SLIPS.values() for slip in kind]
    for row in rng.choice(len(xy), max(12, len(xy) // 200), replace=False):
        x, y = points.xy[row]
        places = [
            slips[rng.integers(len(slips))](x, y),
            [(0, 0), (x, 0), (y, y)][rng.integers(3)],
            (x, y) + rng.permutation([0, rng.choice([-1, 1]) * rng.choice([1, 2, 3, 5, 10, 20])]),
            points.xy[rng.integers(len(xy))],
        ]
        rows = [row, *rng.choice(np.flatnonzero(points.groups == points.groups[row]), 3 * (rng.random() < 0.1))]
        xy[rows] = places[rng.integers(len(places))]
        xy[rows[1:]] += rng.normal(0, rng.choice([0, 0.01]), (len(rows) - 1, 2))
        errors[rows] = 1
    moved = np.flatnonzero(errors)
    errors[moved[points.distances_to_group(xy[moved], points.groups[moved]) < 50_000]] = UNCLEAR
    return replace(points, xy=xy, errors=errors)


def with_slips(points, cause, rng):
    """Also gives the rows that land detached: farther from their group than any of its points is from its median."""
    xy = points.xy.copy()
    rows = rng.choice(len(xy), max(12, len(xy) // 200), replace=False)
    xy[rows] = [SLIPS[cause][turn % len(SLIPS[cause])](*xy[row]) for turn, row in enumerate(rows)]
    fellows = [points.cartesian(points.xy[points.groups == group]) for group in points.groups[rows]]
    radii = [np.linalg.norm(each - np.median(each, axis=0), axis=1).max() for each in fellows]
    return replace(points, xy=xy), rows[points.distances_to_group(xy[rows], points.groups[rows]) > radii]
