"""What each special case in the rule for misplaced records is worth: the verdicts that change without it."""

from pathlib import Path
from unittest import mock

import numpy as np

from spatial_outliers.core.misplaced import (
    Cause,
    detector,
    distances,
    maps,
    marks,
    measures,
    place_names,
    repairs,
    score,
    settings,
    text,
)

from .accuracy import row
from .misplaced_tables import airport_tables, find, qgis_world, read_tables, with_namesakes


def nothing(*_):
    return ()


def always(value):
    return lambda *_: value


def no_flags(_, rows, *__):
    return np.zeros(len(rows), bool)


# Each is switched off by putting something else in the place of a function or a constant.
SPECIAL_CASES = {
    "start of codes": (place_names, "start_of_codes", nothing),
    "parts of addresses": (place_names, "parts_of_addresses", nothing),
    "towns in addresses": (text, "last_phrases", nothing),
    "other spellings": (maps, "spellings", lambda name: [name] if maps.LETTERS.search(name) else []),
    "namesakes": (place_names, "without_namesakes", lambda place, _: place.column),
    "a country as a locality": (place_names, "without_own_country", lambda column, *_: column),
    "copies of a column": (place_names, "_say_the_same", always(False)),
    "headings": (settings, "AGREEMENT_IF_HEADED", settings.AGREEMENT),
    "countryside": (distances, "_countryside", always(0)),
    "stepping stones": (settings, "LONGEST_CHAIN", np.inf),
    "places in between": (settings, "BETWEEN_POWER", 0),
    "parts of like size": (score, "chains_far_away", lambda positions, *_: np.arange(len(positions))),
    "odds against a namesake": (score, "capped", lambda scores, odds: scores),
    "loose columns": (score, "looseness", always(1)),
    "second column": (settings, "SECOND_WEIGHT", 0),
    "wrong labels": (score, "confirming_columns", lambda _, __, rows, ___: np.full(len(rows), -1)),
    "finer columns": (score, "doubt_by_other_columns", always(1)),
    "remote places": (score, "remote_places", lambda found: np.zeros((2, 2, len(found.records)), bool)),
    "far namesakes": (measures.Measures, "lies_in", lambda _, rows, __: np.ones(len(rows), bool)),
    "company on a map or at sea": (score, "company_of", always(1)),
    "empty country": (score, "emptiness", always(1)),
    "islets": (settings, "ISLETS_KM", settings.MAP_LIMIT_KM),
    "size of a town": (settings, "TOWN_REACH_KM", 0),
    "at sea": (score, "at_sea", nothing),
    "shared spots": (score, "shared_spots", nothing),
    "rounding": (measures, "rounding_steps", lambda locations: np.zeros(len(locations.xy))),
    "series": (marks, "series", always(np.empty((2, 0), int))),
    "slip of most": (detector, "slip_of_most", lambda records, *_: (Cause.NONE, records)),
    "vote on repairs": (repairs.Repairs, "_is_backed", lambda _, rows: np.ones(len(rows), bool)),
    "coming ashore": (repairs.Repairs, "_comes_ashore", no_flags),
    "metres in UTM": (repairs.Repairs, "_could_be_utm", no_flags),
    "which side is wrong": (repairs.Repairs, "_may_be_the_right_way_round", lambda _, slips: slips.rows < 0),
}


def run(folder=None):
    """A case that changes nothing here is for a kind of table that is rare. A test then holds it."""
    world = qgis_world()
    tables = list(map(with_namesakes, airport_tables()))
    if folder:
        tables = [table for part in ("errors", "clean") for table in read_tables(Path(folder, "whole", part))]

    def verdicts():
        runs = [find(table, world) for table in tables]
        mean_f1 = np.mean([table.f1(found) for table, found in zip(tables, runs) if (table.errors == 1).any()])
        return np.concatenate([2 * found.causes + np.isnan(found.fixes[:, 0]) for found in runs]), mean_f1

    usual, usual_f1 = verdicts()
    row("Without", ["verdicts", "mean F1"], "")
    row("nothing", [0, usual_f1], ".3g")
    for name, patch in SPECIAL_CASES.items():
        with mock.patch.object(*patch):
            changed, mean_f1 = verdicts()
        row(name, [np.count_nonzero(changed != usual), mean_f1], ".3g")
