"""The checkpoint file: an uncompressed ZIP of `run.json` and raw little-endian float64 arrays.

Nothing in it is compressed or executed, so reading it takes memory in step with its size, and
ZIP's checksums catch damage.
"""

from __future__ import annotations

import json
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from gumption.evolve.checks import Floats
from gumption.evolve.generation import Arrays
from gumption.support.errors import BrainError
from gumption.support.files import StrPath, replacing

_FORMAT = "gumption evolution"
_VERSION = 1
_HEADER = "run.json"
_MAX_BYTES = 2**30
_MAX_HEADER_BYTES = 64 * 2**20  # room for a brain's text


def write(path: StrPath, header: dict[str, Any], arrays: Arrays) -> None:
    text = json.dumps({"format": _FORMAT, "version": _VERSION, **header}, indent=1)
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        # A bare ZipInfo has a fixed date, so equal runs give equal files.
        archive.writestr(zipfile.ZipInfo(_HEADER), text)
        for name, array in arrays.items():
            archive.writestr(zipfile.ZipInfo(f"{name}.f64"), array.astype("<f8").tobytes())


class Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        if archive.getinfo(_HEADER).file_size > _MAX_HEADER_BYTES:
            raise ValueError(f"{_HEADER} is over the limit of {_MAX_HEADER_BYTES >> 20} MiB")
        self.header: dict[str, Any] = json.loads(self._bytes(_HEADER))
        if self.header["format"] != _FORMAT:
            raise ValueError("it belongs to another program")

    def array(self, name: str, shape: tuple[int, ...], *, finite: bool = True) -> Floats:
        data = self._bytes(f"{name}.f64")
        if len(data) != 8 * math.prod(shape):
            raise ValueError(f"{name} has the wrong size")
        array = np.frombuffer(data, "<f8").astype(np.float64).reshape(shape)
        if finite and not np.isfinite(array).all():
            raise ValueError(f"{name} holds numbers that are not finite")
        return array

    def _bytes(self, name: str) -> bytes:
        member = self._archive.getinfo(name)
        if member.compress_type != zipfile.ZIP_STORED or member.compress_size > _MAX_BYTES:
            raise ValueError(f"{name} is compressed or too large")
        return self._archive.read(member)


@contextmanager
def reading(path: StrPath) -> Iterator[Reader]:
    """Whatever the block finds wrong with the file is reported as damage to it."""
    with Path(path).open("rb") as stream:
        if stream.seek(0, 2) > _MAX_BYTES:
            raise BrainError(f"{path}: the file is over a checkpoint's limit of 1 GiB")
        try:
            with zipfile.ZipFile(stream) as archive:
                reader = Reader(archive)
                if (version := reader.header["version"]) > _VERSION:
                    raise BrainError(
                        f"{path}: this checkpoint has version {version}, from a newer Gumption",
                        fix="Upgrade Gumption to open it.",
                    )
                yield reader
        except BrainError:
            raise
        except (
            zipfile.BadZipFile,
            ArithmeticError,
            EOFError,
            LookupError,
            OSError,
            RuntimeError,
            TypeError,
            ValueError,
        ) as error:
            raise BrainError(
                f"{path}: this is not a checkpoint of an evolution, or it is damaged ({error})",
                fix="Give a file that `Evolution.save` or `gumption evolve` wrote.",
            ) from None
