"""Misplaced records in whole tables, with nothing set: accuracy and speed."""

import csv
import itertools
import math
import os
from dataclasses import dataclass, replace
from pathlib import Path

import airportsdata
import numpy as np
from qgis.core import QgsApplication

from spatial_outliers.algorithms.read.world_places import world_map
from spatial_outliers.core import WGS84, misplaced_records
from spatial_outliers.core.misplaced import Background, MisplacedDetector, TextColumn, Towns, find_misplaced
from spatial_outliers.core.records import Records
from spatial_outliers.core.space.metric import Crs

from .accuracy import f1, row
from .measuring import fastest, show
from .misplaced_sets import UNCLEAR

DEGREES = Crs("degrees", "wkt", ellipsoid=WGS84)
TOWNS = Towns(DEGREES)


@dataclass(frozen=True)
class Table:
    name: str
    xy: np.ndarray
    columns: list
    errors: np.ndarray  # 1, 0 or UNCLEAR
    true_xy: np.ndarray  # NaN where it is not known

    @classmethod
    def of(cls, name, cells):
        """From the columns lon, lat and others; `error`, `true_lon` and `true_lat` are the answer key."""

        def pairs(*names):
            return np.array([[float(cell or "nan") for cell in cells.pop(each, blank)] for each in names]).T

        blank = [""] * len(cells["lon"])
        xy = pairs("lon", "lat")
        true_xy = pairs("true_lon", "true_lat")
        errors = np.array(cells.pop("error", np.zeros(len(xy))), int)
        return cls(name, xy, list(itertools.starmap(text_column, cells.items())), errors, true_xy)

    def f1(self, found):
        return f1(found.is_outlier & (self.errors != UNCLEAR), self.errors == 1)

    def in_plain_terms(self, found):
        """Of 100 errors, those flagged, and those among the next 1 % of the rows; and the errors in 100 flags."""
        is_error = self.errors == 1
        last_rank = np.count_nonzero(found.is_outlier) + math.ceil(len(self.xy) / 100)
        ranks = np.sort(found.ranks[found.ranks > 0])
        # A tie counts only if it is near the top as a whole.
        is_near = ~found.is_outlier & (found.ranks > 0) & (ranks.searchsorted(found.ranks, "right") <= last_rank)
        flags = max(np.count_nonzero(found.is_outlier & (self.errors != UNCLEAR)), 1)
        hits = np.count_nonzero(found.is_outlier & is_error)
        return 100 * np.array([hits / is_error.sum(), is_near[is_error].mean(), hits / flags])

    def average_precision(self, found):
        """Of OUT_RANK: 1 if every error ranks above every other record. Ties are taken together."""
        is_scored = (self.errors != UNCLEAR) & (found.ranks > 0)
        _, step_of, sizes = np.unique(found.ranks[is_scored], return_inverse=True, return_counts=True)
        hits = np.bincount(step_of, self.errors[is_scored] == 1)
        return hits @ (hits.cumsum() / sizes.cumsum()) / np.count_nonzero(self.errors == 1)


def text_column(name, cells):
    values, codes = np.unique(cells, return_inverse=True)
    return TextColumn(name, values.tolist(), np.where(values[codes] == "", -1, codes).astype(np.int32))


def read_tables(folder):
    for path in sorted(folder.glob("*.csv")):
        with path.open(newline="", encoding="utf-8") as file:
            yield Table.of(path.stem, {name: cells for name, *cells in zip(*csv.reader(file))})


def airport_tables():
    airports = [airport for airport in airportsdata.load().values() if airport["lon"] and airport["lat"]]
    names = ("lon", "lat", "icao", "name", "city", "subd", "country", "tz")
    for country in ("US", "BR", "AU", "DE", "ID"):
        kept = [airport for airport in airports if airport["country"] == country]
        yield Table.of(f"airports, {country}", {name: [airport[name] for airport in kept] for name in names})


def with_namesakes(table):
    """One record in a hundred lands beside another, chosen at random. Some stay within their own place."""
    rng = np.random.default_rng(0)
    rows = rng.choice(len(table.xy), len(table.xy) // 100, replace=False)
    xy = table.xy.copy()
    xy[rows] = table.xy[rng.integers(len(xy), size=len(rows))] + rng.normal(0, 0.002, (len(rows), 2))
    errors = table.errors.copy()
    errors[rows] = 1
    return replace(table, xy=xy, errors=errors, true_xy=table.xy)


def find(table, world=None, towns=TOWNS):
    background = Background(table.columns, world=world, towns=towns)
    records = Records.of(table.xy, crs=DEGREES)
    return find_misplaced(MisplacedDetector(), records, "automatic", lambda xy, source, target: xy, background)


def count_fixes(table, found):
    """Those offered for known errors, and those that undo at least nine tenths of the error."""
    rows = np.flatnonzero(~np.isnan(found.fixes[:, 0]) & (table.errors == 1))
    true = WGS84.geocentric(table.true_xy[rows])
    before, after = (np.linalg.norm(WGS84.geocentric(xy[rows]) - true, axis=1) for xy in (table.xy, found.fixes))
    return np.array([len(rows), np.count_nonzero(after < before / 10)])


def compare(title, tables, world):
    print()
    row(title, ["nothing set", "no world map", "no towns", "precision"], "")
    scores = []
    fixes = np.zeros(2, int)
    for table in tables:
        found = find(table, world)
        fixes += count_fixes(table, found)
        runs = (found, find(table), find(table, world, towns=None))
        scores.append([*map(table.f1, runs), table.average_precision(found)])
        row(table.name, scores[-1], ".2f")
    row("mean", np.mean(scores, axis=0), ".2f")
    print("Fixes offered for known errors: {}. Right: {}.".format(*fixes))


def plain_terms(tables, world):
    print()
    row("Of 100 errors", ["flagged", "in next 1 %", "in 100 flags"], "")
    figures = [table.in_plain_terms(find(table, world)) for table in tables]
    for name, values in zip([*(table.name for table in tables), "mean"], [*figures, np.mean(figures, axis=0)]):
        row(name, values, ".0f")


def flagged(title, tables, world):
    print()
    row(title, ["nothing set", "no world map"], "")
    runs = [[find(table, each) for each in (world, None)] for table in tables]
    shares = [[found.is_outlier.mean() for found in pair] for pair in runs]
    for name, values in zip([*(table.name for table in tables), "mean"], [*shares, np.mean(shares, axis=0)]):
        row(name, values, ".3%")
    row("median", np.median(shares, axis=0), ".3%")
    print(f"Fixes offered: {sum(np.isfinite(found.fixes[:, 0]).sum() for found, _ in runs)}.")


def qgis_world():
    QgsApplication.setPrefixPath(os.environ.get("QGIS_PREFIX_PATH", "/usr"), True)
    return world_map(DEGREES)


def accuracy(folder=None):
    """`folder` may have the subfolders whole/errors and whole/clean."""
    world = qgis_world()
    airports = list(airport_tables())
    compare("F1, planted namesakes", map(with_namesakes, airports), world)
    flagged("Flagged, none planted", airports, world)
    if folder:
        errors, clean = (list(read_tables(Path(folder, "whole", part))) for part in ("errors", "clean"))
        compare("F1, real errors", errors, world)
        plain_terms(errors, world)
        flagged("Flagged, real and clean", clean, world)
        compare("F1, namesakes planted there", map(with_namesakes, clean), world)


def shops(count, columns):
    """A job on a frame of shops in 10,000 towns, of which one in a hundred is misplaced."""
    import pandas as pd

    rng = np.random.default_rng(0)
    cells = rng.integers(100, size=(count, 2))
    xy = ((cells + rng.random((count, 2))) / 10 + (15, 42)).round(6)
    xy[: count // 200, 0] *= -1
    xy[count // 200 : count // 100] = rng.uniform((15, 42), (25, 52), (count // 200, 2))

    def words(prefix, numbers):
        return np.array([f"{prefix}{number}" for number in range(numbers.max() + 1)], object)[numbers]

    table = {"lon": xy[:, 0], "lat": xy[:, 1]}
    if columns:
        table["name"] = words("Shop ", np.arange(count))
        table["address"] = words("12 Street ", rng.integers(count, size=count))
        for heading, width in (("town", 1), ("county", 4), ("state", 20)):
            table[heading] = words(heading, cells // width @ [1, 100])
    for number in range(columns - 5):
        table[f"c{number}"] = words("kind ", rng.integers(3 * 10 ** (number % 4), size=count))
    frame = pd.DataFrame(table)
    return lambda: misplaced_records(frame, ellipsoid=WGS84)


def speed():
    for count, columns in ((1_000_000, 10), (50_000, 250)):
        costs = fastest({"bare": (shops, count, 0), "whole": (shops, count, columns)})
        what = f"{count:,} rows, {columns} text columns ({costs['whole'].gigabytes:.2f} GB) / bare"
        show(what, costs["whole"].seconds, costs["bare"].seconds, "5" if columns == 10 else "none")
