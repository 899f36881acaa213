import argparse

from . import (
    accuracy,
    buildings,
    core_speed,
    misplaced,
    misplaced_rule,
    misplaced_tables,
    qgis_speed,
    sites,
    steadiness,
)


def both_accuracies():
    accuracy.run()
    misplaced.accuracy(arguments.real)


USUAL = {
    "accuracy": both_accuracies,
    "whole": lambda: misplaced_tables.accuracy(arguments.real),
    "rule": lambda: misplaced_rule.run(arguments.real),
    "steadiness": lambda: steadiness.run(arguments.real),
    "core": core_speed.million,
    "layouts": core_speed.layouts,
    "groups": core_speed.groups,
    "misplaced": misplaced.speed,
    "columns": misplaced_tables.speed,
    "routes": lambda: qgis_speed.routes(*arguments.rows[:1]),
    "interfaces": lambda: qgis_speed.interfaces(*arguments.rows),
    "dialog": lambda: qgis_speed.dialog(*arguments.rows),
    "report": qgis_speed.report,
    "raster": qgis_speed.raster,
    "buildings": buildings.run,
    "sites": sites.run,
    "startup": qgis_speed.startup,
    "scale": core_speed.ten_million,
}
REAL_HELP = (
    "for accuracy: CSV files in its subfolders errors and clean; for whole and rule: in whole/errors and whole/clean; "
    "for steadiness: all the CSV files below it"
)
ON_REQUEST = {"marathon": lambda: qgis_speed.marathon(*arguments.rows[:1])}

if __name__ == "__main__":
    known = USUAL | ON_REQUEST
    parser = argparse.ArgumentParser(prog="scripts/dev bench")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; by default all but the marathon")
    parser.add_argument("--real", metavar="FOLDER", help=REAL_HELP)
    parser.add_argument("--rows", type=int, nargs="+", default=[], help="for routes, interfaces, dialog and marathon")
    arguments = parser.parse_args()
    for name in arguments.names or USUAL:
        if name not in known:
            parser.error(f"no benchmark is called {name}")
        print(f"\n== {name}", flush=True)
        known[name]()
