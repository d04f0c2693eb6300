"""Opening a map that may be gzipped or zipped, without unpacking more than it can rightly hold."""

from __future__ import annotations

import gzip
import os
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, cast

from gumption.support.files import StrPath
from gumption.terrain.limits import MAX_METADATA
from gumption.terrain.readers.raster import decoding

_BLOCK = 1 << 20
_PREVIEWS = (".bmp", ".jpg", ".jpeg", ".tga", ".webp")  # beside another map, these only show it


@dataclass(frozen=True)
class MapFile:
    """An open map, already past any compression."""

    stream: IO[bytes]
    suffix: str  # in lower case
    inner_path: str  # its own name, with any folders within its archive
    stated_size: int
    exact: bool  # gzip states its size only modulo 4 GiB, and only for its last part
    path: StrPath  # as the caller gave it
    archive: zipfile.ZipFile | None

    def sidecar(self, suffix: str, *, replaces_suffix: bool = False) -> bytes | None:
        """The file beside the map that has its name and this suffix, if there is one."""
        own = PurePosixPath(self.inner_path)
        stem = own.stem if replaces_suffix else own.name
        for path in (own.parent / (stem + suffix), own.parent / (stem + suffix.upper())):
            beside = Path(self.path).parent / path
            # Path.is_file raises for a name that is too long.
            if self.archive is None and os.path.isfile(beside):  # noqa: PTH113
                stream: IO[bytes] = beside.open("rb")
                break
            if self.archive is not None and str(path) in self.archive.namelist():
                stream = _open_member(self.archive, self.archive.getinfo(str(path)))
                break
        else:
            return None
        with stream:
            data = stream.read(MAX_METADATA + 1)
        if len(data) > MAX_METADATA:
            raise ValueError(f"{path.name} holds more than {MAX_METADATA:,} bytes")
        return data

    def size(self, limit: int) -> int:
        """The number of bytes, counted without keeping them. Refuses more than `limit`."""
        size = self.stated_size
        if not self.exact:
            size = self.stream.seek(0)
            while size <= limit and (block := self.stream.read(_BLOCK)):
                size += len(block)
            self.stream.seek(0)
        if size > limit:
            raise ValueError(f"it holds more than {limit:,} bytes, the limit for such a map")
        return size

    def read(self, size: int) -> bytes:
        data = self.stream.read(size)
        if len(data) < size:
            raise ValueError(
                f"it is truncated: expected {size:,} bytes of heights, but found {len(data):,}"
            )
        return data


@contextmanager
def opened(path: StrPath, suffixes: Collection[str]) -> Iterator[MapFile]:
    name = Path(path).name
    with ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(Path(path).open("rb"))
        inner, size, exact = name, os.fstat(stream.fileno()).st_size, True
        archive = None
        if not size:
            raise ValueError("the file is empty")
        if name.lower().endswith(".gz"):
            inner = name[:-3]
            if stream.read(2) == b"\x1f\x8b":  # browsers may unpack a download but keep its name
                stream.seek(0)
                stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream)))
                exact = False
            stream.seek(0)
        elif name.lower().endswith(".zip"):
            with decoding("zip file"):
                archive = stack.enter_context(zipfile.ZipFile(stream))
            member = _only_map(archive, suffixes)
            stream = stack.enter_context(_open_member(archive, member))
            inner, size = member.filename, member.file_size
        suffix = Path(inner).suffix.lower()
        if suffix not in suffixes:
            raise ValueError(f"a map's name must end in one of {', '.join(suffixes)}")
        try:
            yield MapFile(stream, suffix, inner, size, exact, path, archive)
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
            raise ValueError(f"this archive is truncated or damaged ({error})") from None


def _only_map(archive: zipfile.ZipFile, suffixes: Collection[str]) -> zipfile.ZipInfo:
    maps = [
        member
        for member in archive.infolist()
        if (path := PurePosixPath(member.filename)).suffix.lower() in suffixes
        and not path.name.startswith("._")  # macOS adds one of these for each file
    ]
    maps = [member for member in maps if not member.filename.lower().endswith(_PREVIEWS)] or maps
    if len(maps) != 1:
        names = "".join(f", {member.filename}" for member in maps[:5])
        raise ValueError(f"a zip file must hold one map, but this holds {len(maps)}{names}")
    return maps[0]


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # Python unpacks the other methods without a bound on each read.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("only the usual Deflate compression is read; unpack the zip file first")
    with decoding("zip file"):
        return archive.open(member)
