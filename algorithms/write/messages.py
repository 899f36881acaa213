"""What GDAL has to say, which it would otherwise print."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from osgeo import gdal

MOST_MESSAGES = 5
# GDAL 3.13 says so of GeoJSON, and keeps Z. Every format that we write holds Z.
FALSE_WARNING = "Z component will be discarded"


@dataclass
class Messages:
    """The first few things that GDAL had to say.

    They may explain a failure, but never prove one: at any moment, Python may free an old layer of another file,
    and GDAL's complaints about that one arrive here too. Only a call that raises has failed.
    """

    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @contextmanager
    def collecting(self) -> Iterator[Messages]:
        """Take them, on this thread, instead of letting GDAL print them."""
        gdal.PushErrorHandler(self._keep)
        try:
            yield self
        finally:
            gdal.PopErrorHandler()

    def _keep(self, severity: int, _: int, text: str) -> None:
        if severity == gdal.CE_Warning and FALSE_WARNING in text:
            return
        kept = self.warnings if severity == gdal.CE_Warning else self.errors
        if severity != gdal.CE_Debug and len(kept) < MOST_MESSAGES and text not in kept:
            kept.append(text)
