"""The finished pieces of a job. Each chunk gives a part, and counts as done once it has a receipt.

A part's name follows from the input alone, so writing it twice does no harm.
"""

import fnmatch
import json
import re
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from triplekit.data.sources import Rejected
from triplekit.files import atomic_path, compressed, write_json
from triplekit.jobs.chunks import Notes, Tally
from triplekit.stores import Location, side_by_side

SHARD_NAME = re.compile(r"part-\d+-\d+\.(jsonl|parquet)")


@dataclass(frozen=True)
class Receipt:
    """Says that a chunk is done.

    Args:
        name: The chunk's name.
        digest: The chunk's digest, by which a resumed job knows that its input is the same.
        size: The bytes in its part.
        notes: What there is to say about it.
        is_last: Whether the chunk is known to end its group.
    """

    name: str
    digest: str
    size: int
    notes: Notes
    is_last: bool = False


@dataclass(frozen=True)
class Parts:
    """The parts and receipts in `folder`. `suffix`, such as ".jsonl.gz", is the parts' format."""

    folder: Location
    suffix: str

    def path(self, name: str) -> Location:
        return self.folder / f"{name}{self.suffix}"

    def write(self, name: str, content: bytes) -> int:
        """Writes a chunk's part, compressed if the suffix says so, and returns its size."""
        path = self.path(name)
        with atomic_path(path) as draft:
            return draft.write_bytes(compressed(content, path))

    def confirm(self, receipt: Receipt) -> None:
        write_json(self.folder / f"{receipt.name}.receipt", asdict(receipt))

    def receipts(self) -> Iterator[Receipt]:
        """In input order. One that is damaged, or whose part is, is left out, to be made again."""
        files = self._files()

        def checked(name: str) -> Receipt | None:
            try:
                receipt = _read_receipt(files[name])
                size = files[self.path(receipt.name).name].stat().st_size
            except FileNotFoundError, ValueError, KeyError, TypeError:
                return None
            return receipt if size == receipt.size else None

        names = sorted(fnmatch.filter(files, "part-*.receipt"))
        return filter(None, side_by_side(checked, names))

    def join_into(self, path: Path, header: bytes = b"") -> None:
        """Writes the parts as one file."""
        with path.open("wb") as whole:
            if header:
                whole.write(compressed(header, path))
            for receipt in self.receipts():
                with self.path(receipt.name).open("rb") as part:
                    shutil.copyfileobj(part, whole)

    def shards(self) -> list[Location]:
        """The parts that hold a record."""
        files = self._files()
        filled = (receipt for receipt in self.receipts() if receipt.notes.tally.records)
        return [files[self.path(receipt.name).name] for receipt in filled]

    def write_rejects(self, path: Path) -> None:
        """Writes a JSON line for each reject, in input order."""
        with path.open("w", encoding="utf-8", newline="") as file:
            for receipt in self.receipts():
                for rejected in receipt.notes.rejected:
                    print(json.dumps(asdict(rejected)), file=file)

    def _files(self) -> dict[str, Location]:
        """By name. In a store, one listing gives all their sizes."""
        return {path.name: path for path in self.folder.iterdir()} if self.folder.is_dir() else {}


def _read_receipt(path: Location) -> Receipt:
    fields = json.loads(path.read_bytes())
    notes = fields.pop("notes")
    rejected = [Rejected(**each) for each in notes["rejected"]]
    return Receipt(**fields, notes=Notes(Tally(**notes["tally"]), rejected, notes["incomplete"]))
