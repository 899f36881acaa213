import pytest

from spatial_outliers.core.column_types import heading_words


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
