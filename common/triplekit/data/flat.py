"""A record as rows of a table: one for each triple, with its sentence and its page."""

import itertools
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import Any

from triplekit.records import Record, Triple
from triplekit.text.evidence import evidence_span
from triplekit.text.sentences import Piece, split_texts

# The columns in order, each with the type of its values. Any value may also be None.
COLUMNS: dict[str, type] = {
    "id": str,
    "subject": str,
    "relation": str,
    "object": str,
    "score": float,
    "sentence": str,
    "page": int,
    "subject_type": str,
    "object_type": str,
    "subject_start": int,
    "subject_end": int,
    "object_start": int,
    "object_end": int,
    "sentence_start": int,
}

_RECORDS_AT_ONCE = 1024

type Row = dict[str, Any]


def flat_rows(records: Iterable[Record]) -> Iterator[Row]:
    """One row for each triple, with the keys of `COLUMNS`.

    `sentence` runs from the start of the first entity's sentence to the end of the second's.
    `page` counts from 1, and is the first entity's. Offsets are into the record's whole text.

    Args:
        records: A triple that has no offsets gets no sentence and no page.
    """
    with_triples = (record for record in records if record.triples)
    for group in itertools.batched(with_triples, _RECORDS_AT_ONCE, strict=False):
        split = split_texts([record.text for record in group])
        for record, sentences in zip(group, split, strict=True):
            yield from (_row(record, triple, sentences) for triple in record.triples)


def _row(record: Record, triple: Triple, sentences: list[Piece]) -> Row:
    row = dict.fromkeys(COLUMNS) | _triple_cells(triple)
    if record.id is not None:
        row["id"] = str(record.id)
    if triple.subject.start is not None and triple.object.start is not None:
        start, end = evidence_span(triple, sentences)
        row["sentence"] = record.text[start:end]
        row["sentence_start"] = start
        first_offset = min(triple.subject.start, triple.object.start)
        row["page"] = bisect_right(record.pages, first_offset) or None
    return row


def _triple_cells(triple: Triple) -> Row:
    cells: Row = {"relation": triple.relation, "score": triple.score}
    for role, entity in (("subject", triple.subject), ("object", triple.object)):
        cells[role] = entity.text
        cells[f"{role}_type"] = entity.type
        cells[f"{role}_start"] = entity.start
        cells[f"{role}_end"] = entity.end
    return cells
