"""Fields on their way into a file: unchanged, as lossless text, or refused."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import count
from typing import Any

from osgeo import ogr
from qgis.core import QgsField

from ...language import number, tr
from .. import field_types
from ..compat import QgsProcessingException
from ..formats import TEXT_STAYS_TEXT, Format, Holds
from ..tables.dialect import FORMULA, guarded, has_formula
from . import scratch, values
from .cells import Cells
from .columns import ColumnType, column_types
from .destinations import Destination

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
LIKE_JSON = re.compile(r"""[\[{]\s*([\[\]{}"'\d-]|true|false|null|nan|inf).*(?<=[\]}])\Z""", re.IGNORECASE | re.DOTALL)
MOST_BYTES_PER_CHARACTER = 4


class Attribute:
    """One field, as a column of a file."""

    def __init__(self, field: QgsField, name: str, is_added: bool, file_format: Format, destination: Destination):
        """`is_added` says that the run computed the field, which may be rounded or shortened rather than stop it."""
        self.field = field
        self.name = name
        self.formulas = 0  # how many of its texts got an apostrophe
        self._is_added = is_added
        self._format = file_format
        self._destination = destination
        self._types = column_types(field, file_format, may_round=is_added)

    def definition(self) -> ogr.FieldDefn:
        column_type = self.column_type
        definition = ogr.FieldDefn(self.name, column_type.ogr_type)
        definition.SetSubType(column_type.subtype)
        definition.SetWidth(column_type.width)
        definition.SetPrecision(column_type.precision)
        if self._format.key and hasattr(definition, "SetComment"):  # GDAL 3.7
            definition.SetAlternativeName(self.field.alias())
            definition.SetComment(self.field.comment())
        return definition

    @property
    def column_type(self) -> ColumnType:
        return self._types[0]

    def encoded(self, cells: Cells) -> Cells:
        """Ready for a scratch file. The column may get another type on the way."""
        if not cells.values:
            return cells
        while not self.column_type.holds(cells.values):
            del self._types[0]
        items = cells.values
        if self.column_type.scratch_type == scratch.TEXT:
            items = values.lossless_texts(items)
        if self.column_type.ogr_type == ogr.OFTString:
            items = self._fitted(items)
        return Cells(cells.known, items)

    def texts(self, cells: Cells, decimal_mark: str) -> Sequence[str]:
        """As the cells of a CSV file, one for each row."""
        items = values.lossless_texts(cells.values)
        if self.field.type() == field_types.REAL and decimal_mark != ".":
            items = [text.replace(".", decimal_mark) for text in items]
        if self.field.type() == field_types.TEXT and has_formula(items):
            self.formulas += sum(bool(FORMULA.match(text)) for text in items)
            items = list(map(guarded, items))
        return Cells(cells.known, items).spread("")

    def _fitted(self, texts: Sequence[str]) -> Sequence[str]:
        """Raises if the format cannot hold the texts."""
        if Holds.CONTROL_CHARACTERS not in self._format.holds and NOT_IN_XML.search("".join(texts)):
            raise self._refusal(tr("That format cannot hold the control characters in the field “{field}”."))
        if self._is_taken_for_json() and any(map(LIKE_JSON.match, texts)):
            raise self._refusal(tr("That format would take text in brackets in the field “{field}” for JSON."))
        limit = self._format.longest_text
        if not limit or max(map(len, texts)) * MOST_BYTES_PER_CHARACTER <= limit:
            return texts
        if max(map(len, map(str.encode, texts))) <= limit:
            return texts
        if self._is_added:
            return [text if len(text.encode()) <= limit else f"{_cut(text, limit - 3)}…" for text in texts]
        raise self._refusal(tr("That format holds at most {limit} bytes of text, and the field “{field}” has more."))

    def _is_taken_for_json(self) -> bool:
        if TEXT_STAYS_TEXT not in self._format.layer_options or self.column_type.subtype == ogr.OFSTJSON:
            return False
        return TEXT_STAYS_TEXT not in self._format.offered_options()

    def _refusal(self, cause: str) -> QgsProcessingException:
        cause = cause.format(field=self.field.name(), limit=number(self._format.longest_text or 0))
        return self._destination.error(f"{cause} {tr('Save as a GeoPackage.')}")


class Key:
    """A field with the name of the format's key. It is the key as long as that keeps the rows in their order."""

    def __init__(self, index: int, name: str, least: int) -> None:
        self.index = index
        self.name = name
        self._least = least
        self._next_least = least

    def restart(self) -> None:
        self._next_least = self._least

    def holds(self, cells: Cells) -> bool:
        """Whether these are whole numbers that go on rising."""
        ids: Sequence[Any] = cells.values
        if not all(cells.known) or set(map(type, ids)) != {int}:
            return False
        rises = ids[0] >= self._next_least and all(map(int.__lt__, ids, ids[1:]))
        self._next_least = ids[-1] + 1
        return rises


def column_names(names: list[str], reserved: Sequence[str], file_format: Format) -> list[str]:
    """The same names, but for those that the format does not allow, which get the nearest free one."""
    limit = file_format.longest_name or 2**16
    replacements = dict.fromkeys(map(ord, file_format.not_in_names), "_")

    def is_allowed(name: str) -> bool:
        return len(name.encode()) <= limit and name.casefold() not in reserved and name == name.translate(replacements)

    taken = {name.casefold() for name in names if is_allowed(name)}

    def nearest_free(name: str) -> str:
        name = name.translate(replacements)
        endings = (f"_{turn}" if turn > 1 else "" for turn in count(1))
        candidates = (_cut(name, limit - len(ending)).rstrip() + ending for ending in endings)
        free = next(each for each in candidates if is_allowed(each) and each.casefold() not in taken)
        taken.add(free.casefold())
        return free

    return [name if is_allowed(name) else nearest_free(name) for name in names]


def _cut(text: str, size: int) -> str:
    """To at most so many bytes."""
    return text.encode()[:size].decode(errors="ignore")
