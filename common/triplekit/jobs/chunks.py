"""The unit of work: a chunk of the input, and what the model makes of it."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, replace

from triplekit.data.sources import Rejected
from triplekit.inference.extractor import Extractor
from triplekit.records import Record

# Enough for the extractor to fill its batches, and little to do again after a crash.
CHUNK_ITEMS = 2000
CHUNK_CHARACTERS = 500_000

type Item = Record | Rejected


@dataclass(frozen=True)
class Chunk:
    """Items that go to the model in one call. Sorted by name, chunks are in input order.

    `is_last` says that no chunk of the same group follows. If it is false, one may or may not.
    """

    name: str
    items: list[Item]
    is_last: bool = False

    def digest(self) -> str:
        """Differs if a text or an id does."""
        contents = [
            (item.id, item.text) if isinstance(item, Record) else item.raw for item in self.items
        ]
        return hashlib.sha256(json.dumps(contents).encode()).hexdigest()


@dataclass(frozen=True)
class Tally:
    """`incomplete` counts the records in which the decoder left out the weakest candidates."""

    records: int = 0
    triples: int = 0
    rejected: int = 0
    incomplete: int = 0

    def __add__(self, other: Tally) -> Tally:
        return Tally(*map(sum, zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class Notes:
    """What there is to say about a chunk. `incomplete` holds places."""

    tally: Tally
    rejected: list[Rejected]
    incomplete: list[str]


def chunked(items: Iterable[Item]) -> Iterator[tuple[list[Item], bool]]:
    """Each chunk's items, and whether they are known to be the last.

    The cuts depend on the items alone, so a resumed job makes an unbroken one's calls.
    """
    chunk: list[Item] = []
    characters = 0
    for item in items:
        chunk.append(item)
        characters += len(item.text if isinstance(item, Record) else item.raw)
        if len(chunk) == CHUNK_ITEMS or characters >= CHUNK_CHARACTERS:
            yield chunk, False
            chunk = []
            characters = 0
    if chunk:
        yield chunk, True


def predict_chunk(
    extractor: Extractor, threshold: float | None, chunk: Chunk
) -> tuple[list[Record], Notes]:
    """The chunk's records, with predictions in place of any labels that they had."""
    given = [item for item in chunk.items if isinstance(item, Record)]
    rejected = [item for item in chunk.items if isinstance(item, Rejected)]
    found = extractor.extract_records(given, threshold)
    records = []
    incomplete = []
    for record, (triples, is_complete) in zip(given, found, strict=True):
        predicted = triples.to_record(record.id)
        records.append(replace(predicted, is_tokenized=record.is_tokenized, pages=record.pages))
        if not is_complete:
            incomplete.append(record.place)
    triple_count = sum(len(record.triples) for record in records)
    tally = Tally(len(records), triple_count, len(rejected), len(incomplete))
    return records, Notes(tally, rejected, incomplete)
