"""A record as rows of a table: one for each triple, with its sentence and its page."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any

from triplekit.records import Record, Triple
from triplekit.text.sentences import split_sentences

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

type Row = dict[str, Any]


def flat_rows(record: Record) -> Iterator[Row]:
    """One row for each triple, with the keys of `COLUMNS`.

    `sentence` runs from the start of the first entity's sentence to the end of the second's.
    `page` counts from 1, and is the first entity's. Offsets are into the record's whole text.

    Args:
        record: A triple of it that has no offsets gets no sentence and no page.
    """
    if not record.triples:
        return
    sentences = list(split_sentences(record.text))
    starts = [sentence.start for sentence in sentences]
    ends = [sentence.end for sentence in sentences]
    for triple in record.triples:
        row = dict.fromkeys(COLUMNS) | _triple_cells(triple)
        if record.id is not None:
            row["id"] = str(record.id)
        if triple.subject.start is not None and triple.object.start is not None:
            offsets = [*triple.subject.span, *triple.object.span]
            start = _last_up_to(starts, min(offsets))
            end = _first_from(ends, max(offsets))
            row["sentence"] = record.text[start:end]
            row["sentence_start"] = start
            row["page"] = bisect_right(record.pages, min(offsets)) or None
        yield row


def _triple_cells(triple: Triple) -> Row:
    cells: Row = {"relation": triple.relation, "score": triple.score}
    for role, entity in (("subject", triple.subject), ("object", triple.object)):
        cells[role] = entity.text
        cells[f"{role}_type"] = entity.type
        cells[f"{role}_start"] = entity.start
        cells[f"{role}_end"] = entity.end
    return cells


def _last_up_to(edges: list[int], offset: int) -> int:
    index = bisect_right(edges, offset)
    return edges[index - 1] if index else offset


def _first_from(edges: list[int], offset: int) -> int:
    index = bisect_left(edges, offset)
    return edges[index] if index < len(edges) else offset
