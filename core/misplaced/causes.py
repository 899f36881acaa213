"""Why a record is misplaced."""

from __future__ import annotations

from enum import IntEnum


class Cause(IntEnum):
    NONE = 0
    SWAPPED = 1
    SIGN = 2
    DECIMAL = 3
    DEGREES = 4
    ZERO = 5
    EQUAL = 6
    IMPOSSIBLE = 7
    OTHER_GROUP = 8
    FAR = 9

    @property
    def code(self) -> str:
        """Its public name, the same in every language."""
        return self.name.lower()
