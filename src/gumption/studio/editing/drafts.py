"""Unsaved edits, kept in the user's own folder so that they outlive the game and the studio."""

from __future__ import annotations

import json
import logging
import secrets
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import click

from gumption.studio.editing.merge import Edit, term_numbers
from gumption.support.files import write_atomically

_FORMAT, _VERSION = "gumption-unsaved-edits", 1


def folder() -> Path:
    return Path(click.get_app_dir("gumption")) / "unsaved"


class Draft:
    """One studio's unsaved edits to one brain, and those that earlier runs left behind.

    Each run writes a file of its own, so that none can overwrite another's.
    """

    def __init__(self, brain_key: str) -> None:
        prefix = sha256(brain_key.encode(errors="replace")).hexdigest()[:20]
        self.path = folder() / f"{prefix}-{secrets.token_hex(4)}.json"
        self.kept: list[Edit] = []
        self.error: str | None = None  # why the latest edits could not be kept
        self._left: list[tuple[float, Path, list[Edit]]] = []
        for path in folder().glob(f"{prefix}-*.json"):
            try:
                self._left.append((path.stat().st_mtime, path, _read(path)))
            except (OSError, ValueError, TypeError, KeyError, RecursionError) as error:
                logging.getLogger("gumption.studio").warning("%s was not read: %s", path, error)
        self._left.sort(key=lambda left: left[0])

    @property
    def recovered(self) -> list[Edit]:
        """What the latest earlier run left unsaved."""
        return self._left[-1][2] if self._left else []

    def discard_recovered(self) -> None:
        if self._left:
            with suppress(OSError):
                self._left.pop()[1].unlink()

    def keep(self, edits: list[Edit]) -> None:
        if edits == self.kept and not self.error and (not edits or self.path.exists()):
            return
        try:
            if edits:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                data = {"format": _FORMAT, "version": _VERSION, "edits": edits}
                write_atomically(self.path, json.dumps(data))
            elif self.kept:
                self.path.unlink(missing_ok=True)
            self.kept, self.error = edits, None
        except OSError as error:
            self.error = f"{self.path.parent}: {error.strerror}"


def _read(path: Path) -> list[Edit]:
    data = json.loads(path.read_bytes())
    if (data["format"], data["version"]) != (_FORMAT, _VERSION):
        raise ValueError("it is from another version of Gumption")
    edits = [Edit(tuple(address), *rest) for address, *rest in data["edits"]]
    for address, fingerprint, *values in edits:
        is_address = len(address) > 1 and all(isinstance(piece, str | int) for piece in address)
        are_values = all(isinstance(value, str | float | None) for value in values)
        if not (is_address and are_values and isinstance(fingerprint, str)):
            raise ValueError("it is damaged")
        if address[0] == "term":
            term_numbers(fingerprint)  # which raises if they are not numbers
    if not edits:
        raise ValueError("it is empty")
    return edits
