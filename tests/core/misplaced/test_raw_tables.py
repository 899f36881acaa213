"""Tables as people keep them: whole addresses, postcodes as numbers, small towns, and towns sent to a namesake."""

from datetime import date

import numpy as np
import pytest
from support.misplaced import causes, find, first, square_of, squares, town

from spatial_outliers.core.misplaced.text import TextColumn, part_of, postcode_in

NAMES = np.array(["Ash", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Oak", "Pine"], object)


@pytest.mark.parametrize(
    "pattern", ["{house} Mill Road, {name}", "{house} Mill Road, {name} {house}, Utopia", "Mill Road {house} {code}"]
)
def test_the_end_of_an_address_names_a_place(pattern):
    xy, numbers = squares(1000)
    xy[:4] = town(4, (25, 45), 1)
    numbers[:4] = 0
    addresses = [
        pattern.format(house=row % 900 + 1, name=NAMES[number], code=f"{number + 11}{row % 97:03}")
        for row, number in enumerate(numbers)
    ]
    assert causes(find(xy, columns={"address": addresses})) == first(4, "elsewhere")


def test_streets_and_flats_name_no_place():
    xy, _ = squares(1000)
    addresses = [f"{row} {NAMES[row % 9]} Road, Flat {row % 7}" for row in range(1000)]
    found = find(xy, columns={"address": addresses})
    assert not found.used_columns
    assert causes(found) == {}


def test_a_postcode_may_have_lost_its_leading_zero():
    xy, numbers = squares(2000)
    starts = np.array([1, 21, 22, 23, 24, 25, 26, 27, 10])[numbers]
    ends = np.random.default_rng(0).integers(1000, size=len(xy))
    ends[numbers == 0] = np.maximum(ends[numbers == 0], 100)
    ends[np.flatnonzero(numbers == 0)[:3]] = 50  # 01050, which without its zero starts as 10500 does
    assert causes(find(xy, columns={"zip": starts * 1000 + ends})) == {}


@pytest.mark.parametrize("heading", ["state", "STORESTATE"])
def test_records_that_went_to_a_namesake_together_do_not_vouch_for_each_other(heading):
    xy, numbers = squares(1500)
    xy[:12] = town(12, (25.3, 45.3), 0.05)
    numbers[:12] = 0
    assert causes(find(xy, columns={heading: NAMES[numbers]})) == first(12, "elsewhere")


def test_a_town_shows_an_error_within_the_state_although_most_towns_have_one_record():
    xy, states = squares(900)
    names = [f"Village {row}" for row in range(900)]
    # Each state has the same three towns, with four records in each.
    middles = np.array([(21 + state % 3 * 2, 41 + state // 3 * 2) for state in range(9)])
    centres = (middles[:, None] + [(-0.7, -0.7), (0.7, -0.5), (0, 0.7)]).reshape(-1, 2).repeat(4, axis=0)
    xy[:108] = town(108, centres, 0.04)
    names[:108] = np.tile(NAMES[:3].repeat(4), 9)
    states[:108] = square_of(centres)
    columns = {"state": states + 1, "city": names}
    assert causes(find(xy, columns=columns)) == {}
    xy[0] = (21.6123, 41.6123)
    assert causes(find(xy, columns=columns)) == {0: "elsewhere"}


def test_the_last_four_digits_of_a_long_zip_code_do_not_part_its_records():
    xy, numbers = squares(60)
    xy[0] = (25.5123, 45.5123)
    numbers[0] = 0
    codes = [f"{92101 + number}-{row:04}" for row, number in enumerate(numbers)]
    found = find(xy, columns={"zip": codes})
    assert causes(found) == {0: "elsewhere"}
    assert found.notes()[0].startswith("Its zip is 92101,")


@pytest.mark.parametrize(
    ("address", "postcode", "last_parts"),
    [
        ("9 Elm St, Austin, TX 78701-1234", "78701", ["Austin", "TX"]),
        ("9 Elm St, Austin TX, 78701", "78701", ["Austin", "TX"]),
        ("9 Elm Dr, Ottawa ON K1M 1M4", "K1M 1M4", ["Ottawa", "ON"]),
        ("Rua Alta, 15 - Centro, Penedo - AL", "", ["Penedo", "AL"]),
        ("Lindenweg 5 10115 Berlin", "10115", ["Lindenweg", "Berlin"]),
        ("ul. Długa 5, 00-950 Warszawa", "00-950", ["ul. Długa", "Warszawa"]),
        ("Storgatan 1, 114 55 Stockholm", "114 55", ["Storgatan", "Stockholm"]),
        ("〒160-0022 東京都 新宿区 新宿2-1", "160-0022", ["新宿区", "東京都"]),
        ("奈良県大和郡山市高田町1", "", ["大和郡山市", "奈良県"]),
        ("山梨県南都留郡道志村12", "", ["道志村", "山梨県"]),
        ("경기도 성남시 분당구 판교로 1", "", ["성남시", "경기도"]),
        ("12345 Mill Road", "", ["", ""]),
    ],
)
def test_the_parts_of_an_address(address, postcode, last_parts):
    assert postcode_in(address) == postcode
    assert [part_of(-2, address), part_of(-1, address)] == last_parts


def test_a_postcode_tells_counties_of_one_name_apart_where_no_state_is_given():
    xy, states = squares(4000)
    cells = square_of(xy, across=9)
    names = [f"County {cell % 3} {cell // 9 % 3} {state % 7}" for cell, state in zip(cells, states)]
    kept = (states < 7) | (np.arange(len(xy)) % 15 == 0)  # the namesakes are small
    postcodes = (states + 11) * 1000 + np.random.default_rng(0).integers(1000, size=len(xy))
    assert causes(find(xy[kept], columns={"zip": postcodes[kept], "county": np.array(names)[kept]})) == {}


def test_a_town_shows_that_a_postcode_is_wrong_and_not_the_place():
    xy, towns = squares(2000)
    postcodes = square_of(xy, across=4) + 50_000
    xy[:2] = [(25.1234, 45.1234), (25.5123, 44.5123)]
    postcodes[:2] = 50_000
    towns[:2] = [8, 0]
    assert causes(find(xy, columns={"zip": postcodes, "town": NAMES[towns]})) == {0: "label", 1: "elsewhere"}


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        (["Lima", "Cusco", "", "", "", 1.5], True),
        ([10115, 10117.0, "10119"], True),
        (["1.5", "2,5", "n/a"], False),
        ([1.5, 2.5, 3.0], False),
        (["remark " * 40], False),
        ([True, False], False),
        (["2020-01-01", "1/2/2020", "Lima"], False),
        ([date(2020, 1, 1)], False),
    ],
)
def test_a_column_holds_words_if_half_of_its_values_are_short_texts_or_whole_numbers(sample, expected):
    assert TextColumn("f7", sample, np.arange(len(sample))).holds_words() == expected
