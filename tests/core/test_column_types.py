from datetime import date

import pytest

from spatial_outliers.core.column_types import heading_words, holds_words


@pytest.mark.parametrize(
    ("heading", "words"),
    [
        ("decimalLongitude_2", ["decimal", "longitude", "2"]),
        ("POBLACIÓN (2020)", ["poblacion", "2020"]),
        ("admin1name", ["admin", "1", "name"]),
        ("__", []),
    ],
)
def test_a_heading_falls_into_its_words_however_they_are_joined(heading, words):
    assert heading_words(heading) == words


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        (["Lima", "Cusco", "", "", "", 1.5], True),
        ([10115, 10117.0, "10119"], True),
        (["1.5", "2,5", "n/a"], False),
        ([1.5, 2.5, 3.0], False),
        (["remark " * 40], False),
        ([True, False], False),
        ([date(2020, 1, 1)], False),
    ],
)
def test_a_column_holds_words_if_half_of_its_values_are_short_texts_or_whole_numbers(sample, expected):
    assert holds_words(sample) == expected
