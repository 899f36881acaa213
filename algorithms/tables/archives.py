"""Where the bytes of a text table are: in a file of their own, in a gzip file, in a zip, or where only GDAL reaches."""

from __future__ import annotations

import gzip
import io
import os
import posixpath
import re
import zipfile
import zlib
from pathlib import Path
from typing import IO, cast

from osgeo import gdal

SUFFIXES = (".csv", ".tsv", ".txt", ".psv")
UNPACKING_ERRORS = (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, RuntimeError)  # the last: a password
ZIPPED = re.compile(r"(?:/vsizip/)?\{?(?P<archive>.+?\.zip)\}?(?:[/\\](?P<member>.*))?", re.IGNORECASE)
PACKING = 5  # about how many times larger a table is once unpacked


class StoredFile:
    """`address` is a path, such as `a.csv.gz` or `feed.zip/stops.txt`, or GDAL's: `/vsizip/feed.zip/stops.txt`."""

    def __init__(self, address: str | Path) -> None:
        self.address = str(address).removeprefix("CSV:")  # as GDAL takes it
        self.member = ""  # of a zip
        outer = self.address.removeprefix("/vsigzip/")
        zipped = ZIPPED.fullmatch(self.address)
        if zipped and _is_file(zipped["archive"]):
            outer = zipped["archive"]
            self.member = _plain_name(zipped["member"]) if zipped["member"] else ""
            self.address = f"/vsizip/{outer}/{self.member}".rstrip("/")
        self.path = Path(outer) if _is_file(outer) else None  # of the file on disk that is it or holds it
        self.is_zip = bool(self.path) and outer.lower().endswith(".zip")
        self._is_gzip = bool(self.path) and outer.lower().endswith(".gz")
        if self._is_gzip:
            self.address = f"/vsigzip/{outer}"
        # What follows the question mark of a URL may be a password.
        self.name = Path(self.member or self.path or outer.partition("?")[0]).name
        self.short_address = f"{Path(outer).name}/{self.member}" if self.member else self.name  # with no folder
        unpacked = Path(self.name[: -len(".gz")] if self._is_gzip else self.name)
        self.stem = unpacked.stem
        self.suffix = unpacked.suffix.lower()

    def open(self) -> IO[bytes]:
        """GDAL could unpack too, but it remembers a gzip file that has since changed."""
        if self.path is None:
            return io.BytesIO(self._fetched())
        if self._is_gzip:
            return cast(IO[bytes], gzip.open(self.path))
        if not self.is_zip:
            return self.path.open("rb")
        with zipfile.ZipFile(self.path) as archive:  # its file stays open for as long as the member does
            for name in archive.namelist():
                if _plain_name(name) == self.member:
                    return archive.open(name)
        raise FileNotFoundError(self.short_address)

    def state(self) -> tuple[int, int]:
        """When it was last written, and about how many bytes it has once unpacked."""
        if self.path is None:
            return 0, 0
        state = self.path.stat()
        return state.st_mtime_ns, state.st_size * (PACKING if self.is_zip or self._is_gzip else 1)

    def has_beside(self, suffix: str) -> bool:
        """Whether there is a file of the same name with this suffix."""
        return not self._is_gzip and gdal.VSIStatL(self.address.rpartition(".")[0] + suffix) is not None

    def contents(self) -> list[StoredFile]:
        """The files in it if it is a zip or a folder, and otherwise itself."""
        if self.suffix in SUFFIXES:
            return [self]
        names = gdal.ReadDirRecursive(self.address) if self.is_zip else gdal.ReadDir(self.address)
        files = [StoredFile(f"{self.address}/{name}") for name in names or () if not name.endswith("/")]
        return [file for file in files if not file.name.startswith(".")] or [self]  # macOS packs hidden twins

    def _fetched(self) -> bytes:
        file = gdal.VSIFOpenL(self.address, "rb")
        if file is None:
            raise FileNotFoundError(self.name)
        try:
            return b"".join(iter(lambda: gdal.VSIFReadL(1, 1 << 20, file) or b"", b""))
        finally:
            gdal.VSIFCloseL(file)


def _plain_name(member: str) -> str:
    """As GDAL lists it. Some programs pack a\\b.csv or ./b.csv."""
    return posixpath.normpath(member.replace("\\", "/"))


def _is_file(address: str) -> bool:
    return os.path.isfile(address)  # noqa: PTH113 (pathlib raises an error for an address that is too long for a path)
