"""A table's own words: its columns of text, and what their headings and values mean."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....language import without_accents
from ...column_types import heading_words
from ...records import plain_value

# Headings, in the main European languages and without accents. A * stands for any further letters.
TOWN_HEADINGS = (
    "city town village suburb borough parish settlement localit* localid* municip* commune comune comuna concelho "
    "ciudad poblacion cidade ville citta stadt gemeinde gemeente ort plaats woonplaats"
)
POSTCODE_HEADINGS = "zip zipcode zip5 postcode postal postalcode plz cep cap"
REGION_HEADINGS = (
    "*country countrycode pais pays paese land *state stateprovince estado provinc* region regiao regione *county "
    "district distrito departm* departam* departem* prefecture canton kanton bundesland kreis landkreis oblast "
    "governorate regency territory ward barrio bairro neighbo* admin adm uf"
)
ADDRESS_HEADINGS = (
    "address addr street streetaddr* direccion domicilio calle adresse adres strasse indirizzo morada endereco"
)
# Values that stand for "not known", once folded.
BLANKS = frozenset({"", "na", "n a", "null", "none", "nan", "unknown", "other", "not applicable", "not available", "0"})


@dataclass(frozen=True, eq=False)
class TextColumn:
    """A column of text or of whole numbers."""

    name: str
    values: Sequence[Any]  # the distinct ones
    codes: np.ndarray  # for each row, an index into `values`; -1 where it is blank
    is_start: bool = False  # it holds only the first characters of the column with this name

    def merged(self) -> TextColumn:
        """With one value for all the spellings that fold alike, and in an order that the rows do not affect."""
        texts = [text_of(value) for value in self.values]
        keys = list(map(folded, texts))
        spelling = dict(sorted(zip(keys, texts), reverse=True))
        ordered = sorted(spelling.keys() - BLANKS)
        number_of = {key: number for number, key in enumerate(ordered)}
        numbers = np.array([*(number_of.get(key, -1) for key in keys), -1], np.int32)
        return TextColumn(self.name, [spelling[key] for key in ordered], numbers[self.codes])

    def leading(self, length: int, digits: int) -> TextColumn:
        """The first characters of each value, which in a code name the larger area.

        A number with fewer than so many digits has lost its leading zeros, as in a spreadsheet.
        """
        texts = map(text_of, self.values)
        starts = np.array([(text.zfill(digits) if text.isdigit() else text)[:length] for text in texts], str)
        distinct, numbers = np.unique(starts, return_inverse=True)
        codes = np.append(numbers, -1)[self.codes]
        merged = TextColumn(self.name, distinct.tolist(), codes).merged()
        return replace(merged, values=[f"{value}…" for value in merged.values], is_start=True)

    def within(self, other: TextColumn) -> TextColumn:
        """Each value split by those of a coarser column, as in "Springfield, Illinois"."""
        is_known = (self.codes >= 0) & (other.codes >= 0)
        width = len(other.values)
        pairs, numbers = np.unique(
            self.codes[is_known].astype(np.int64) * width + other.codes[is_known], return_inverse=True
        )
        codes = np.full(len(self.codes), -1, np.int32)
        codes[is_known] = numbers
        values = [f"{self.values[pair // width]}, {other.values[pair % width]}" for pair in pairs.tolist()]
        return replace(self, values=values, codes=codes)

    def is_headed(self, headings: str) -> bool:
        """Whether a word of its name is among these."""
        return _has_word(self.name, headings)


def may_name_places(heading: str) -> bool:
    return _has_word(heading, f"{TOWN_HEADINGS} {POSTCODE_HEADINGS} {REGION_HEADINGS} {ADDRESS_HEADINGS}")


def _has_word(heading: str, among: str) -> bool:
    pattern = "|".join(among.split()).replace("*", r"\w*")
    return any(re.fullmatch(pattern, word) for word in heading_words(heading))


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    plain = plain_value(value)
    return "" if plain is None else str(plain)


def folded(text: str) -> str:
    """Without case, accents or punctuation, so that "SAO-PAULO" and "São Paulo" are equal."""
    return re.sub(r"[\W_]+", " ", without_accents(text).casefold()).strip()
