import argparse

from . import accuracy, buildings, core_speed, misplaced, misplaced_tables, qgis_speed, sites, steadiness


def both_accuracies():
    accuracy.run()
    misplaced.accuracy(arguments.real)


USUAL = {
    "accuracy": both_accuracies,
    "whole": lambda: misplaced_tables.accuracy(arguments.real),
    "steadiness": lambda: steadiness.run(arguments.real),
    "core": core_speed.million,
    "shapes": core_speed.shapes,
    "groups": core_speed.groups,
    "misplaced": misplaced.speed,
    "columns": misplaced_tables.speed,
    "file": qgis_speed.file_to_file,
    "temporary": qgis_speed.temporary,
    "table": qgis_speed.table,
    "raster": qgis_speed.raster,
    "buildings": buildings.run,
    "sites": sites.run,
    "startup": qgis_speed.startup,
    "scale": core_speed.ten_million,
}
ON_REQUEST = {"marathon": qgis_speed.marathon}
REAL_HELP = (
    "for accuracy: CSV files in its subfolders errors and clean; for whole: in whole/errors and whole/clean; "
    "for steadiness: all the CSV files below it"
)

if __name__ == "__main__":
    known = USUAL | ON_REQUEST
    parser = argparse.ArgumentParser(prog="scripts/dev bench")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; by default all but the marathon")
    parser.add_argument("--real", metavar="FOLDER", help=REAL_HELP)
    arguments = parser.parse_args()
    for name in arguments.names or USUAL:
        if name not in known:
            parser.error(f"no benchmark is called {name}")
        print(f"\n== {name}", flush=True)
        known[name]()
