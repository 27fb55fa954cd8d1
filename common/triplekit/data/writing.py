"""Writing records in our own format and in those of other tools."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from triplekit.data.fields import Json
from triplekit.data.formats import casrel, doccano
from triplekit.data.formats.label_studio_tasks import to_tasks
from triplekit.errors import InputError
from triplekit.files import open_for_writing
from triplekit.ledger import Ledger
from triplekit.records import Entity, Record
from triplekit.text.mentions import MentionFinder

FORMATS = ("records", "casrel", "doccano", "label-studio")

# Python's str.splitlines and some editors end a line at these, and json.dumps leaves them raw.
_LINE_BREAKS = {ord(character): f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}


def json_line(record: Record) -> str:
    """The record as one line of JSON, ending in a newline."""
    return "".join(json_pieces(record))


def json_pieces(record: Record) -> Iterator[str]:
    """The same line a triple at a time, which spares memory on a long document."""
    yield _dump(replace(record, triples=()).to_json()).removesuffix("]}")
    for index, triple in enumerate(record.triples):
        yield (", " if index else "") + _dump(triple.to_json())
    yield "]}\n"


def write_labelled(
    records: Iterable[Record], path: str | Path, format: str, ledger: Ledger
) -> None:
    """Writes all of the file or none of it.

    Args:
        records: Their missing offsets are filled in where the format has offsets.
        path: The file, or "-" for standard output.
        format: One of `FORMATS`.
        ledger: Takes what the format cannot hold.
    """
    if format not in FORMATS:
        raise InputError(f"cannot write the format {format!r}. Choose one of {', '.join(FORMATS)}")
    with open_for_writing(path) as file:
        file.writelines(_pieces(records, format, ledger))


def _pieces(records: Iterable[Record], format: str, ledger: Ledger) -> Iterator[str]:
    if format == "records":
        return (json_line(_with_offsets(record, ledger)) for record in records)
    if format == "casrel":
        return _array(casrel.to_json(_as_strings(record, ledger)) for record in records)
    spans = (_as_spans(record, ledger) for record in records)
    if format == "doccano":
        return (_dump(doccano.to_json(record)) + "\n" for record in spans)
    return _array(to_tasks(spans))


def _with_offsets(record: Record, ledger: Ledger) -> Record:
    """A triple that is not in the text cannot be trained on, but a score has to count it."""
    located = _located(record)
    for triple in located.triples:
        if triple.subject.start is None or triple.object.start is None:
            reason = "an entity is not in the text, so the triple is written without offsets"
            ledger.add("repaired", reason, record.place, str(triple))
    return located


def _as_spans(record: Record, ledger: Ledger) -> Record:
    """What an annotation tool can hold: spans with types, and relations between them."""
    record = _located(record)
    own = Ledger(ledger.enter)
    reason = "an entity is not in the text, and the format needs offsets"
    triples = []
    for triple in record.triples:
        if triple.subject.start is None or triple.object.start is None:
            own.add("lost", reason, record.place, str(triple))
        else:
            triples.append(triple)
    for entity in record.entities:
        if entity.start is None:
            own.add("lost", reason, record.place, entity.text, "entity")
    placed = tuple(entity for entity in record.mentions() if entity.start is not None)
    partial = record.partial or own.count("lost") > 0
    _count_details(placed, {"id": "ids"}, record.place, ledger)
    return replace(record, triples=tuple(triples), entities=placed, partial=partial)


def _as_strings(record: Record, ledger: Ledger) -> Record:
    """Counts what a format of string triples leaves out."""
    related = replace(record, entities=()).mentions()
    is_related = set(related).__contains__
    for entity in record.entities:
        if not is_related(entity):
            reason = "the format has no place for an entity that is in no triple"
            ledger.add("lost", reason, record.place, entity.text, "entity")
    details = {"start": "offsets", "type": "types", "id": "ids"}
    _count_details(related, details, record.place, ledger)
    for triple in record.triples:
        if triple.score is not None:
            reason = "the format has no place for scores"
            ledger.add("lost", reason, record.place, str(triple), "detail")
    return record


def _count_details(
    entities: Iterable[Entity], names: dict[str, str], place: str, ledger: Ledger
) -> None:
    for entity in entities:
        for attribute, name in names.items():
            if getattr(entity, attribute) is not None:
                reason = f"the format has no place for entities' {name}"
                ledger.add("lost", reason, place, entity.text, "detail")


def _located(record: Record) -> Record:
    """Gives offsets to each triple and entity that is in the text."""
    if all(entity.start is not None for entity in record.mentions()):
        return record
    finder = MentionFinder.of(record)
    triples = [finder.locate(triple) or triple for triple in record.triples]
    # A listed name goes where its triples went, or else to its first mention.
    moved: dict[Entity, list[Entity]] = {}
    for before, after in zip(record.triples, triples, strict=True):
        for old, new in ((before.subject, after.subject), (before.object, after.object)):
            if new.start is not None:
                moved.setdefault(old, []).append(new)
    entities = []
    for entity in record.entities:
        if entity in moved:
            entities += moved[entity]
        elif entity.start is None and (places := finder.places(entity.text)):
            entities.append(finder.placed(entity, places[0]))
        else:
            entities.append(entity)
    return replace(record, triples=tuple(triples), entities=tuple(dict.fromkeys(entities)))


def _array(items: Iterable[Json]) -> Iterator[str]:
    yield "["
    for number, item in enumerate(items):
        yield (",\n" if number else "\n") + _dump(item)
    yield "\n]\n"


def _dump(item: Json) -> str:
    line = json.dumps(item, ensure_ascii=False)
    return line if line.isascii() else line.translate(_LINE_BREAKS)
