import argparse

from . import accuracy, copies, headline, misplaced, misplaced_rule, misplaced_tables, sites, sizes, steadiness


def both_accuracies():
    accuracy.run()
    misplaced.accuracy(arguments.real)


USUAL = {
    "accuracy": both_accuracies,
    "whole": lambda: misplaced_tables.accuracy(arguments.real),
    "rule": lambda: misplaced_rule.run(arguments.real),
    "steadiness": lambda: steadiness.run(arguments.real),
    "misplaced": misplaced.speed,
    "columns": misplaced_tables.speed,
    "headline": headline.jobs,
    "first": lambda: headline.first_run(arguments.against),
    "copies": lambda: copies.run(*arguments.rows[:1]),
    "interfaces": lambda: sizes.interfaces(*arguments.rows),
    "review": lambda: sizes.review(*arguments.rows),
    "sites": sites.run,
}
REAL_HELP = (
    "for accuracy: CSV files in its subfolders errors and clean; for whole and rule: in whole/errors and whole/clean; "
    "for steadiness: all the CSV files below it"
)
ON_REQUEST = {"marathon": lambda: sizes.marathon(*arguments.rows[:1])}

if __name__ == "__main__":
    known = USUAL | ON_REQUEST
    parser = argparse.ArgumentParser(prog="scripts/dev bench")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; by default all but the marathon")
    parser.add_argument("--real", metavar="FOLDER", help=REAL_HELP)
    parser.add_argument("--rows", type=int, nargs="+", default=[], help="for copies, interfaces, review and marathon")
    parser.add_argument("--against", metavar="FOLDER", help="for first: another checkout, such as that of a release")
    arguments = parser.parse_args()
    for name in arguments.names or USUAL:
        if name not in known:
            parser.error(f"no benchmark is called {name}")
        print(f"\n== {name}", flush=True)
        known[name]()
