"""Generated files for the benchmarks that run in QGIS."""

import csv
import subprocess

import numpy as np

from spatial_outliers.core.town_list import town_list

from .shapes import clustered

UTM = "EPSG:32633"
ORIGIN = (450_000, 4_400_000)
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


def shops(folder, count):
    """A CSV file as an office keeps it: no id, real towns, and degrees and minutes. One in 500 names the wrong town."""
    rng = np.random.default_rng(2)
    lon, lat = town_list().lon_lat.T
    in_europe = np.flatnonzero((lon > 1) & (lon < 30) & (lat > 42) & (lat < 55))
    named = rng.choice(rng.choice(in_europe, 50 + count // 20), count)
    points = town_list().lon_lat[named] + rng.normal(0, 0.01, (count, 2))
    named[::500] = rng.choice(named, len(named[::500]))
    path = folder / f"shops{count}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow(["shop", "address", "town", "country", "longitude", "latitude"])
        for row, (label, point) in enumerate(zip(town_list().labels(named), points.tolist())):
            x, y = (f"{int(degrees)}°{degrees % 1 * 60:.3f}'{side}" for degrees, side in zip(point, "EN"))
            writer.writerow([f"Shop {row}", f"{row % 90 + 1} Street {row % 997}", *label.rsplit(", ", 1), x, y])
    return path


def roadkill(folder, count):
    """A GeoPackage unlike that: along lines, in metres, with dates, and with many empty cells."""
    rng = np.random.default_rng(1)
    starts, ends = clustered(1000)[:200].reshape(2, 100, 2)[:, rng.integers(100, size=count)]
    points = starts + (ends - starts) * rng.random((count, 1)) + ORIGIN + rng.normal(0, 20, (count, 2))
    days = (np.datetime64("2020-01-01") + rng.integers(2000, size=count)).astype(str)
    kinds = rng.choice(["", "deer", "boar", "fox"], count)
    weights = np.where(rng.random(count) < 0.7, "", rng.uniform(1, 90, count).round(1).astype(str))
    path = folder / f"roadkill{count}.csv"
    with path.open("w") as file:
        file.write("x,y,day,kind,weight\n")
        rows = zip(points.tolist(), days.tolist(), kinds.tolist(), weights.tolist())
        file.writelines(f"{x!r},{y!r},{day},{kind},{weight}\n" for (x, y), day, kind, weight in rows)
    options = ["-oo", "KEEP_GEOM_COLUMNS=NO", "-oo", "EMPTY_STRING_AS_NULL=YES"]
    return converted(path, ".gpkg", UTM, options)


def buildings(folder, count):
    """A GeoPackage of rectangles and L shapes, turned every way, in towns."""
    import geopandas  # here, to keep it out of the memory figures
    import shapely

    random = np.random.default_rng(0)
    corners = np.array([(0, 0), (1, 0), (1, 0.5), (0.5, 0.5), (0.5, 1), (0, 1)]) @ (1, 1j)
    turns = random.uniform(6, 16, (count, 1)) * np.exp(1j * random.uniform(0, 2 * np.pi, (count, 1)))
    rings = (clustered(count) + ORIGIN)[:, None] + (corners * turns).view(float).reshape(count, -1, 2)
    shapes = shapely.polygons(rings)
    shapes[::2] = shapely.oriented_envelope(shapes[::2])
    path = folder / f"buildings{count}.gpkg"
    geopandas.GeoSeries(shapes, crs=UTM).to_file(path)
    return path


def addresses(folder, count):
    """A GeoPackage of points in towns, with three columns. In metres, since the alternatives know no ellipsoid."""
    import geopandas

    ids = np.arange(count)
    columns = {"id": ids, "name": np.char.add("Site ", ids.astype(str)), "value": ids / 7}
    path = folder / f"addresses{count}.gpkg"
    geopandas.GeoDataFrame(columns, geometry=geopandas.points_from_xy(*(clustered(count) + ORIGIN).T), crs=UTM).to_file(
        path
    )
    return path


def converted(table, suffix, crs="EPSG:4326", options=()):
    """The CSV file in another format, with typed fields."""
    path = table.with_suffix(suffix)
    if not path.exists():
        columns = ["-oo", "X_POSSIBLE_NAMES=lon,x", "-oo", "Y_POSSIBLE_NAMES=lat,y"] if suffix != ".xlsx" else []
        typed = ["-oo", "AUTODETECT_TYPE=YES"]
        subprocess.run(["ogr2ogr", "-a_srs", crs, *columns, *typed, *options, path, table], check=True)
    return path
