"""Whatever a text table holds, and however it is saved, its cells read back as they were."""

import csv
import random

import pytest

from spatial_outliers.algorithms.tables.text_file import TextFile

PIECES = ["Long Beach", "Lat Krabang", "x", "12", "2020", "3.5", ",", ";", "|", "\t", " ", '"', "\n", "'", "é", "N"]
TITLES = ["", "Wells", "Latitude, longitude; depth", "Source: the survey | 2024", 'The "wells"', "1500", "x\ty"]
COORDINATES = [("lon", "lat"), ("Longitude (WGS84)", "Latitude (WGS84)"), ("POINT_X", "POINT_Y")]


def random_table(chance, decimal_mark):
    names = [
        *chance.choice(COORDINATES),
        *chance.sample(["id", "note", "2020", "a, b", "long name"], chance.randint(1, 5)),
    ]
    order = chance.sample(range(len(names)), len(names))
    rows = [names]
    for _ in range(chance.choice([1, 5, 40])):
        xy = [f"{chance.uniform(-90, 90):.5f}".replace(".", decimal_mark) for _ in range(2)]
        rows.append(xy + ["".join(chance.choices(PIECES, k=chance.randrange(5))) for _ in names[2:]])
    return [[row[column] for column in order] for row in rows]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
def test_cells_read_back_as_they_were_written(separator, tmp_path):
    chance = random.Random(0)
    path = tmp_path / "t.csv"
    for _ in range(40):
        names, *rows = random_table(chance, chance.choice(".,"))
        titles = [[title] for title in chance.sample(TITLES, chance.randrange(4))]
        quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        with path.open("w", encoding=chance.choice(["utf-8", "utf-8-sig"]), newline="") as out:
            writer = csv.writer(out, delimiter=separator, quoting=quoting, lineterminator=chance.choice(["\n", "\r\n"]))
            writer.writerows([*titles, names, *rows])
        file = TextFile(path)
        assert file.names == names, path.read_text()
        read = [list(row) for block in file.blocks(range(len(names))) for row in zip(*block.columns)]
        assert read == rows, path.read_text()


def test_a_second_reading_gives_the_same_cells_unless_the_file_has_changed(tmp_path):
    def cells(columns):
        return [list(row) for block in file.blocks(columns) for row in zip(*block.columns)]

    path = tmp_path / "t.csv"
    path.write_text('lon,lat,note\n1,2,\n3,4,"a\nb"\n')
    file = TextFile(path)
    assert cells([0]) == [["1"], ["3"]]
    assert cells([2, 1]) == [["", "2"], ["a\nb", "4"]]
    path.write_text("lon,lat,note\n5,6,c\n")
    assert cells([2, 1]) == [["c", "6"]]
