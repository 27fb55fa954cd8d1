"""A table with one triple a row, such as DeepKE's. Rows with the same text make one record."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

from triplekit.data import fields
from triplekit.data.columns import ANY_TEXT, Ranks, candidates, column_key, only
from triplekit.data.labels import Label, RawRecord, note_if_no_relation
from triplekit.data.sources import BrokenRecord, Rejected, Source, reading_at, unbroken
from triplekit.data.spans import Mention
from triplekit.data.tables import Header, Row, find_header, read_rows

_ROLES: dict[str, Ranks] = {
    "text": ANY_TEXT,
    "subject": (("subject",), ("head", "subj", "entity1", "e1", "headentity", "subjecttext")),
    "relation": (("relation",), ("predicate", "rel", "relationtype"), ("label",)),
    "object": (("object",), ("tail", "obj", "entity2", "e2", "tailentity", "objecttext")),
}


def _missing_roles(names: list[str]) -> list[str]:
    return [role for role, ranks in _ROLES.items() if not candidates(names, ranks)]


def matches(names: list[str]) -> bool:
    """Whether these are the columns of a labelled table."""
    return not _missing_roles(names)


def explain_mismatch(source: Source) -> str | None:
    """For a table that has all but one or two of the columns."""
    header = find_header(source, lambda names: 0 < len(_missing_roles(names)) <= 2)
    if header is None:
        return None
    missing = " or ".join(f'"{role}"' for role in _missing_roles(header.names))
    shown = header.line.strip()[:200]
    return f"the table has no column {missing}. Its header is {shown!r}. Add or rename it"


def read(source: Source, header: Header) -> Iterator[RawRecord]:
    """The records in the order of their first rows."""
    with reading_at(source.place(header.number)):
        names = [
            only(candidates(header.names, ranks), role, f'Rename the right one to "{role}"')
            for role, ranks in _ROLES.items()
        ]
    text, *label_keys = map(column_key, names)
    for rows in unbroken(rows_by_text(read_rows(source, header, names), text)):
        labels = []
        partial = False
        for row in rows:
            with reading_at(row.place):
                if not row.cells[text].strip():
                    reason = f'the "{names[0]}" cell is empty. Repeat the text on each of its rows'
                    raise BrokenRecord(reason)
                partial = partial or fields.is_partial(row.cells)
                if any(row.cells[key].strip() for key in label_keys):
                    labels.append(_label(row, *label_keys))
        first = rows[0]
        yield RawRecord(first.cells[text], first.place, first.id, labels, partial=partial)


def rows_by_text(rows: Iterator[Row | Rejected], key: str) -> Iterator[list[Row] | Rejected]:
    """Gathers each text's rows, which may lie far apart, as in a table sorted by relation."""
    # A database without a name is a temporary file, so memory stays flat.
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        database.execute("CREATE TABLE rows (digest, row)")
        for row in rows:
            if isinstance(row, Rejected):
                yield row
                continue
            digest = hashlib.blake2b(row.cells[key].strip().encode(), digest_size=16).digest()
            database.execute("INSERT INTO rows VALUES (?, ?)", (digest, json.dumps(row)))
        ordered = database.execute(
            "SELECT min(rowid) OVER (PARTITION BY digest) AS first, row "
            "FROM rows ORDER BY first, rowid"
        )
        for _, group in groupby(ordered, key=lambda pair: pair[0]):
            yield [Row(*json.loads(saved)) for _, saved in group]


def _label(row: Row, subject: str, relation: str, object_: str) -> Label:
    name = row.cells[relation]
    return Label(
        subject=_mention(row.cells, subject),
        relation=name,
        object=_mention(row.cells, object_),
        score=fields.score(row.cells),
        note=note_if_no_relation(name),
        place=row.place,
    )


def _mention(cells: dict[str, str], key: str) -> Mention:
    role = key.removesuffix("text").removesuffix("entity")
    start = fields.offset(cells, f"{role}start" if f"{role}start" in cells else f"{role}offset")
    return Mention(cells[key], start, fields.offset(cells, f"{role}end"), cells.get(f"{role}type"))
