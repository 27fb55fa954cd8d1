"""Choosing among the versions of a text that several exports in one folder hold."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from triplekit.data.labels import RawRecord


class _Rank(NamedTuple):
    """Of two versions, the greater is kept."""

    is_checked: bool  # Labels, and not a model's predictions.
    edited: str
    has_labels: bool
    file_order: list[str]
    file: Path


class Versions:
    """The records with one id and one text are versions of each other, if their files differ."""

    def __init__(self) -> None:
        self._best: dict[bytes, _Rank] = {}
        self._files: set[Path] = set()

    def add(self, file: Path, records: Iterable[RawRecord]) -> None:
        self._files.add(file)
        # So that "export-10" comes after "export-9".
        pieces = re.split(r"([0-9]+)", str(file.with_suffix("")))
        file_order = [piece.zfill(20) if piece.isdigit() else piece for piece in pieces]
        for raw in records:
            if raw.id is None or raw.left_out:
                continue
            rank = _Rank(
                is_checked=not any(label.score is not None for label in raw.labels),
                edited=raw.edited,
                has_labels=bool(raw.labels or raw.mentions),
                file_order=file_order,
                file=file,
            )
            key = _key(raw)
            self._best[key] = max(rank, self._best.get(key, rank))

    def checked(self, file: Path, raw: RawRecord) -> RawRecord:
        """The record, marked as left out if another file has a later version."""
        if file not in self._files or raw.id is None or raw.left_out:
            return raw
        best = self._best.get(_key(raw))
        if best is None or best.file == file:
            return raw
        return replace(raw, left_out=f"{best.file} has a later version of the text's labels")


def _key(raw: RawRecord) -> bytes:
    return hashlib.blake2b(f"{raw.id}\0{raw.text}".encode(), digest_size=16).digest()
