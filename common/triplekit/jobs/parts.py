"""The finished pieces of a job. Each chunk gives a part, and counts as done once it has a receipt.

A part's name follows from the input alone, so writing it twice does no harm.
"""

import json
import re
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from triplekit.data.sources import Rejected
from triplekit.files import atomic_path, compressed, write_json
from triplekit.jobs.chunks import Notes, Tally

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

    folder: Path
    suffix: str

    def path(self, name: str) -> Path:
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
        for path in sorted(self.folder.glob("part-*.receipt")):
            try:
                receipt = _read_receipt(path)
                is_whole = self.path(receipt.name).stat().st_size == receipt.size
            except FileNotFoundError, ValueError, KeyError, TypeError:
                continue
            if is_whole:
                yield receipt

    def join_into(self, path: Path, header: bytes = b"") -> None:
        """Writes the parts as one file."""
        with path.open("wb") as whole:
            if header:
                whole.write(compressed(header, path))
            for receipt in self.receipts():
                with self.path(receipt.name).open("rb") as part:
                    shutil.copyfileobj(part, whole)

    def link_into(self, folder: Path) -> None:
        """Fills a folder of shards. The parts stay, in case the job is killed before it ends."""
        for receipt in self.receipts():
            if not receipt.notes.tally.records:
                continue
            part = self.path(receipt.name)
            try:
                (folder / part.name).hardlink_to(part)
            except OSError:  # Mounted object stores have no hard links.
                part.copy_into(folder)

    def write_rejects(self, path: Path) -> None:
        """Writes a JSON line for each reject, in input order."""
        with path.open("w", encoding="utf-8", newline="") as file:
            for receipt in self.receipts():
                for rejected in receipt.notes.rejected:
                    print(json.dumps(asdict(rejected)), file=file)


def _read_receipt(path: Path) -> Receipt:
    fields = json.loads(path.read_bytes())
    notes = fields.pop("notes")
    rejected = [Rejected(**each) for each in notes["rejected"]]
    return Receipt(**fields, notes=Notes(Tally(**notes["tally"]), rejected, notes["incomplete"]))
