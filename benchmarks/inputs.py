"""Generated files for the benchmarks that run in QGIS."""

import subprocess

import numpy as np

from .core_speed import laid_out
from .shapes import clustered

ORIGIN = (450_000, 4_400_000)  # in UTM zone 33
ROWS_AT_ONCE = 100_000


def towns(folder, count):
    """A CSV file of five columns, in degrees. One longitude in a thousand has the wrong sign."""
    points = clustered(count) / 10_000 + (5, 42)
    districts = np.floor(points) @ (1, 100)
    points[::1000, 0] *= -1
    path = folder / f"towns{count}.csv"
    with path.open("w") as file:
        file.write("id,name,district,lon,lat\n")
        for first in range(0, count, ROWS_AT_ONCE):
            rows = slice(first, first + ROWS_AT_ONCE)
            for row, district, (x, y) in zip(range(count)[rows], districts[rows].tolist(), points[rows].tolist()):
                file.write(f"{row},Site {row},District {district:.0f},{x:.6f},{y:.6f}\n")
    return path


def roads(folder, count):
    """A GeoPackage unlike that: along lines, in metres, with dates, and with many empty cells."""
    rng = np.random.default_rng(1)
    points = laid_out("lines", max(count, 1000))[:count] + ORIGIN + rng.normal(0, 20, (count, 2))
    days = (np.datetime64("2020-01-01") + rng.integers(2000, size=count)).astype(str)
    kinds = rng.choice(["", "deer", "boar", "fox"], count)
    weights = np.where(rng.random(count) < 0.7, "", rng.uniform(1, 90, count).round(1).astype(str))
    path = folder / f"roads{count}.csv"
    with path.open("w") as file:
        file.write("x,y,day,kind,weight\n")
        rows = zip(points.tolist(), days.tolist(), kinds.tolist(), weights.tolist())
        file.writelines(f"{x!r},{y!r},{day},{kind},{weight}\n" for (x, y), day, kind, weight in rows)
    options = ["-oo", "KEEP_GEOM_COLUMNS=NO", "-oo", "EMPTY_STRING_AS_NULL=YES"]
    return converted(path, ".gpkg", "EPSG:32633", options)


def converted(table, suffix, crs="EPSG:4326", options=()):
    """The CSV file in another format, with typed fields."""
    path = table.with_suffix(suffix)
    if not path.exists():
        columns = ["-oo", "X_POSSIBLE_NAMES=lon,x", "-oo", "Y_POSSIBLE_NAMES=lat,y"] if suffix != ".xlsx" else []
        typed = ["-oo", "AUTODETECT_TYPE=YES"]
        subprocess.run(["ogr2ogr", "-a_srs", crs, *columns, *typed, *options, path, table], check=True)
    return path
