"""A CSV or TSV table with one triple a row, such as DeepKE's. Rows with the same text make one record."""

from collections.abc import Iterator

from triplekit.data import fields
from triplekit.data.labels import Label, build_record, note_if_no_relation
from triplekit.data.sources import BrokenRecord, Lines, Rejected, UnreadableFile
from triplekit.data.spans import Mention
from triplekit.data.tables import TEXT_COLUMNS, Header, Row, find_header, read_rows
from triplekit.ledger import Ledger
from triplekit.records import Record

_SUBJECT = ("subject", "head", "subj", "entity1", "e1", "headentity", "subjecttext")
_RELATION = ("relation", "predicate", "rel", "relationtype", "label")
_OBJECT = ("object", "tail", "obj", "entity2", "e2", "tailentity", "objecttext")
_COLUMNS = (TEXT_COLUMNS, _SUBJECT, _RELATION, _OBJECT)


def _columns(header: Header) -> list[str]:
    return [column for names in _COLUMNS if (column := header.first_of(names))]


def matches(header: Header) -> bool:
    return len(_columns(header)) == 4


def explain_mismatch(lines: Lines) -> str | None:
    """For a table that has all but one or two of the columns."""
    header = find_header(lines, lambda header: len(_columns(header)) >= 2)
    if header is None:
        return None
    missing = " or ".join(f'"{names[0]}"' for names in _COLUMNS if not header.first_of(names))
    return f"the table has no column {missing}. Its header is {header.line.strip()[:200]!r}. Add or rename it"


def read(lines: Lines, header: Header, ledger: Ledger) -> Iterator[Record]:
    text, subject, relation, object_ = columns = _columns(header)
    # A text's rows may lie far apart, as in a table sorted by relation.
    groups: dict[str, tuple[Row, list[Label]]] = {}
    for row in read_rows(lines, header, columns):
        if isinstance(row, Rejected):
            raise UnreadableFile(row.place, row.reason)
        cells = row.cells
        try:
            if not cells[text].strip():
                raise BrokenRecord(
                    f'the "{text}" cell is empty. Repeat the text on each of its rows'
                )
            labels = groups.setdefault(cells[text].strip(), (row, []))[1]
            if any(cells[column].strip() for column in (subject, relation, object_)):
                name, ends = cells[relation], (_mention(cells, subject), _mention(cells, object_))
                labels.append(
                    Label(
                        ends[0],
                        name,
                        ends[1],
                        fields.score(cells),
                        note_if_no_relation(name),
                        row.place,
                    )
                )
        except BrokenRecord as error:
            raise UnreadableFile(row.place, str(error)) from error
    for first, labels in groups.values():
        yield build_record(first.cells[text], labels, first.id, first.place, ledger)


def _mention(cells: dict[str, str], column: str) -> Mention:
    role = column.removesuffix("text").removesuffix("entity")
    start = fields.offset(cells, f"{role}start" if f"{role}start" in cells else f"{role}offset")
    return Mention(
        cells[column], start, fields.offset(cells, f"{role}end"), cells.get(f"{role}type")
    )
