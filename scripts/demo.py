"""The plugin's three jobs on real airports, with the real qgis_process."""

import json
import os
import subprocess
import sys
from pathlib import Path

from drawing import airports, countries, draw_map, running_qgis, write_table
from qgis.core import QgsVectorLayer

EQUAL_EARTH = "EPSG:8857", (-17_300_000, -8_400_000, 17_300_000, 8_400_000)
AUSTRALIA = "EPSG:3577", (-2_600_000, -5_000_000, 2_800_000, -1_000_000)
EASTERN_WORLD = "EPSG:4326", (-12, -48, 162, 32)


def run(name, **parameters):
    words = [os.environ["QGIS_PROCESS"], "run", f"spatialoutliers:{name}", "--json", "--"]
    words += [f"{parameter}={value}" for parameter, value in parameters.items()]
    process = subprocess.run(words, capture_output=True, text=True)
    if process.returncode:
        raise SystemExit(process.stderr)
    return json.loads(process.stdout)["results"]


def australia():
    return f"{countries()}|subset=NAME = 'Australia'"


def australian_airports():
    return [airport for airport in airports() if airport["country"] == "AU"]


def with_planted_errors(rows):
    """Alice Springs loses the sign of its latitude, and Hobart both its coordinates.

    Dubbo lands among the airports of Queensland, where only its own row gives it away.
    """
    errors = {
        "ASP": lambda row: {"lat": -row["lat"]},
        "HBA": lambda row: {"lon": 0, "lat": 0},
        "DBO": lambda row: {"lon": 144.6127, "lat": -21.8342},
    }
    return [row | errors[row["iata"]](row) if row["iata"] in errors else row for row in rows]


def job(folder, name, algorithm, rows, view, **parameters):
    """Leaves a table, a layer, a map and a report of this name. Returns the results and the layer."""
    outputs = {"OUTPUT": folder / f"{name}.gpkg", "OUTPUT_REPORT": folder / f"{name}.html"}
    table = write_table(folder / f"{name}.csv", rows)
    results = run(algorithm, INPUT=table, **outputs, **parameters)
    layer = QgsVectorLayer(results["OUTPUT"])
    draw_map(folder / f"{name}.png", [layer], *view)
    return results, layer


def demo(folder):
    folder.mkdir(parents=True, exist_ok=True)
    results, layer = job(folder, "airports", "globaloutliers", airports(), EQUAL_EARTH)
    print(
        f"{results['OUTLIER_COUNT']} of {layer.featureCount():,} airports are more than "
        f"{results['THRESHOLD_USED'] / 1000:.0f} km from the next one. The most isolated:"
    )
    for airport in sorted(layer.getFeatures('"OUT_RANK" <= 10'), key=lambda airport: airport["OUT_RANK"]):
        print(f"{airport['OUT_RANK']:3} {airport['NTHDIST'] / 1000:6,.0f} km  {airport['name']} ({airport['country']})")

    print("\nWe planted three errors among Australia's airports, at Alice Springs, Dubbo and Hobart. Found:")
    _, layer = job(folder, "misplaced", "misplacedrecords", with_planted_errors(australian_airports()), EASTERN_WORLD)
    for airport in layer.getFeatures('"OUTLIER" = 1'):
        print(f"    {airport['name']}: {airport['OUT_NOTE']}")

    results, layer = job(folder, "sites", "suggestsites", australian_airports(), AUSTRALIA, AREA=australia())
    print(f"\nIn Australia an airport is {results['MEAN_BEFORE'] / 1000:.1f} km away on average. With five more:")
    for site in layer.getFeatures():
        place = site.geometry().asPoint()
        print(f"{site['RANK']:3} {site['MEAN_AFTER'] / 1000:6.1f} km  at {place.x():.1f}, {place.y():.1f}")
    print(f"\nThe styled layers (.gpkg), maps (.png) and reports (.html) are in {folder}")


if __name__ == "__main__":
    with running_qgis():
        demo(Path(sys.argv[1]).resolve())
