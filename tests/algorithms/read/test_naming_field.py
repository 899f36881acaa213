"""The field by which rows are named."""

import pytest
from support.layers import cloud, layer
from support.pages import Page

from spatial_outliers.algorithms.read.names import naming_field

ROWS = range(40)
NUMBERS = list(ROWS)
WORDS = [f"Saint Mary's {row}" for row in ROWS]
REPEATED = [f"Memorial {row % 25}" for row in ROWS]
FEW = [f"Quercus {'abc'[row % 3]}" for row in ROWS]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"id": NUMBERS, "address": WORDS, "name": REPEATED}, "name"),
        ({"codigo": NUMBERS, "nombre": REPEATED}, "nombre"),
        ({"id": NUMBERS, "name": [f"Bagua - {row:08}" for row in ROWS]}, "name"),
        ({"id": NUMBERS, "school": WORDS}, "school"),
        ({"state_name": FEW, "school": WORDS}, "school"),
        ({"population": NUMBERS, "species": FEW, "gbifID": NUMBERS}, "gbifID"),
        ({"depth": NUMBERS, "icao": [f"K{row:03}" for row in ROWS]}, "icao"),
        ({"fid": NUMBERS, "county": REPEATED, "species": FEW}, "species"),
        ({"state": FEW, "county": REPEATED}, "county"),
        ({"link": [f"ftp://files.invalid/wells/{word}" for word in WORDS], "town": REPEATED}, "town"),
        ({"remarks": [word * 10 for word in WORDS], "town": REPEATED}, "town"),
        ({"name": WORDS[:5] + [""] * 35, "town": REPEATED}, "town"),
        ({"town": REPEATED, "OUT_NOTE": WORDS, "FINDING": NUMBERS, "OUT_RANK": NUMBERS}, "town"),
        ({"fid": NUMBERS, "depth": [row + 0.5 for row in ROWS], "acid": NUMBERS, "country": ["Peru"] * 40}, None),
        ({}, None),
    ],
)
def test_the_field_is_one_that_a_person_would_choose(fields, expected):
    source = layer(cloud(40), **{f"{name}~": values for name, values in fields.items()})
    # `layer` would take a keyword "name" for its own.
    source.dataProvider().renameAttributes(dict(enumerate(fields)))
    source.updateFields()
    index = naming_field(source.fields(), list(source.getFeatures()))
    assert (None if index is None else source.fields().at(index).name()) == expected


def test_a_display_field_that_the_user_chose_comes_first():
    source = layer(cloud(40), title=WORDS, town=REPEATED)
    assert "title" in Page("global", source).texts
    source.setDisplayExpression("town")
    assert "town" in Page("global", source).texts
