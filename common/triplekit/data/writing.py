"""Writing records in our own format and in those of other tools."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from triplekit.data.fields import Json
from triplekit.data.formats import casrel, doccano, label_studio
from triplekit.data.sources import open_for_writing
from triplekit.errors import InputError
from triplekit.ledger import Ledger
from triplekit.records import Record
from triplekit.text.mentions import locate

FORMATS = ("records", "casrel", "doccano", "label-studio")

# Python's str.splitlines and some editors end a line at these, and json.dumps leaves them raw.
_LINE_BREAKS = {ord(character): f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}


def json_line(record: Record) -> str:
    """The record as one line of JSON, ending in a newline."""
    return "".join(json_pieces(record))


def json_pieces(record: Record) -> Iterator[str]:
    """The same line a triple at a time, since a long document's triples take far more memory as one JSON value."""
    yield _dump(replace(record, triples=()).to_json()).removesuffix("]}")
    for index, triple in enumerate(record.triples):
        yield (", " if index else "") + _dump(triple.to_json())
    yield "]}\n"


def write_labelled(
    records: Iterable[Record], path: str | Path, format: str, ledger: Ledger
) -> None:
    """Writes all of the file or none of it. Missing offsets are filled in where the format has offsets."""
    if format not in FORMATS:
        raise InputError(f"cannot write the format {format!r}. Choose one of {', '.join(FORMATS)}")
    with open_for_writing(path) as file:
        file.writelines(_pieces(records, format, ledger))


def _pieces(records: Iterable[Record], format: str, ledger: Ledger) -> Iterator[str]:
    if format == "casrel":
        return _array(map(casrel.to_json, records))
    located = (
        _with_offsets(record, ledger, are_required=format != "records") for record in records
    )
    if format == "records":
        return map(json_line, located)
    if format == "doccano":
        return (_dump(doccano.to_json(record)) + "\n" for record in located)
    tasks = list(located)
    are_predictions = any(triple.score is not None for task in tasks for triple in task.triples)
    return _array(label_studio.to_json(task, as_prediction=are_predictions) for task in tasks)


def _with_offsets(record: Record, ledger: Ledger, *, are_required: bool) -> Record:
    triples = []
    for triple in record.triples:
        if located := locate(record.text, triple):
            triples.append(located)
        elif are_required:
            ledger.add(
                "lost",
                "an entity is not in the text, and the format needs offsets",
                record.place,
                str(triple),
            )
        else:  # It cannot be trained on, but a score has to count it.
            reason = "an entity is not in the text, so the triple is written without offsets"
            ledger.add("repaired", reason, record.place, str(triple))
            triples.append(triple)
    return replace(record, triples=tuple(triples))


def _array(items: Iterable[Json]) -> Iterator[str]:
    yield "["
    for number, item in enumerate(items):
        yield (",\n" if number else "\n") + _dump(item)
    yield "\n]\n"


def _dump(item: Json) -> str:
    line = json.dumps(item, ensure_ascii=False)
    return line if line.isascii() else line.translate(_LINE_BREAKS)
