"""The unit of work: a chunk of the input, and what the model makes of it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, replace

from triplekit.data.sources import Rejected
from triplekit.data.writing import json_pieces
from triplekit.inference.extractor import Extractor
from triplekit.records import Record
from triplekit.text.given_tokens import in_whole_tokens

# Enough for the extractor to fill its batches with texts of one length, and little to do again after a crash.
CHUNK_ITEMS = 2000
CHUNK_CHARACTERS = 500_000


@dataclass(frozen=True)
class Tally:
    """`incomplete` counts the records in which a limit of the decoder left out the weakest candidates."""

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

    def rejects_lines(self) -> bytes:
        return "".join(json.dumps(asdict(rejected)) + "\n" for rejected in self.rejected).encode()


def chunked(items: Iterable[Record | Rejected]) -> Iterator[list[Record | Rejected]]:
    """The cuts depend on the items alone, so a resumed job makes the same calls as an unbroken one."""
    chunk: list[Record | Rejected] = []
    characters = 0
    for item in items:
        chunk.append(item)
        characters += len(item.text if isinstance(item, Record) else item.raw)
        if len(chunk) == CHUNK_ITEMS or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def predict_chunk(
    extractor: Extractor, threshold: float | None, chunk: Sequence[Record | Rejected]
) -> tuple[list[Record], Notes]:
    given = [item for item in chunk if isinstance(item, Record)]
    rejected = [item for item in chunk if isinstance(item, Rejected)]
    found = extractor.extract_checked([record.text for record in given], threshold)
    records, incomplete = [], []
    for record, (triples, is_complete) in zip(given, found, strict=True):
        records.append(replace(record, triples=tuple(in_whole_tokens(record, triples))))
        if not is_complete:
            incomplete.append(record.place)
    tally = Tally(
        len(records), sum(len(record.triples) for record in records), len(rejected), len(incomplete)
    )
    return records, Notes(tally, rejected, incomplete)


def json_lines(records: Iterable[Record]) -> bytes:
    return b"".join(piece.encode() for record in records for piece in json_pieces(record))
