"""Telling the input's own fields from those that a format gave to its review, such as a GeoPackage's fid."""

from __future__ import annotations

import re

from ...core.origins import Traits
from ..read.source import Source

KEY = re.compile(r"(fid|ogc_fid0?|objectid|gml_id)(_\d+)?", re.IGNORECASE)
KEY_IN_POSTGIS = re.compile(r"id(_\d+)?")
OF_KML = re.compile(
    r"id|name|description|timestamp|begin|end|altitudemode|tessellate|extrude|visibility|draworder|icon", re.IGNORECASE
)
LONGEST_NAME_IN_SHAPEFILE = 10


def to_remember(names: list[str]) -> tuple[str, ...]:
    """Those of an input's names that a format might give to a field of its own."""
    return tuple(name for name in names if any(each.fullmatch(name) for each in (KEY, KEY_IN_POSTGIS, OF_KML)))


def added_by_format(source: Source, traits: Traits) -> set[int]:
    """The fields that this review has only because of how it was saved."""
    if not traits.knows_fields:
        return set()
    patterns = [KEY]
    if source.driver in ("KML", "LIBKML"):
        patterns.append(OF_KML)
    if any(store.schema for store in source.stores):
        patterns.append(KEY_IN_POSTGIS)
    own = {name.casefold() for name in traits.own_fields}
    return {
        index
        for index, name in enumerate(source.fields.names())
        if name.casefold() not in own and any(pattern.fullmatch(name) for pattern in patterns)
    }


def find_field(source: Source, name: str) -> int | None:
    """The field that had this name, in any letter case, even if a Shapefile has cut it."""
    names = [each.casefold() for each in source.fields.names()]
    for wanted in (name.casefold(), name.casefold()[:LONGEST_NAME_IN_SHAPEFILE]):
        if wanted in names:
            return names.index(wanted)
    return None
