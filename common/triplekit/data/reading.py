"""Reading labelled data in any format, which is recognised by its content."""

import logging
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from triplekit.data import fields, sources
from triplekit.data.formats import JSON_FORMATS, brat, recognise, table
from triplekit.data.formats.records import is_tokenized
from triplekit.data.json_items import JSON_SUFFIXES, Item, looks_like_json, read_items
from triplekit.data.labels import build_record, describe
from triplekit.data.sources import (
    BrokenRecord,
    Lines,
    Rejected,
    UnreadableFile,
    open_lines,
    suffix_of,
)
from triplekit.data.tables import TABLE_SUFFIXES, find_header
from triplekit.errors import InputError
from triplekit.ledger import Ledger
from triplekit.records import Record

logger = logging.getLogger(__name__)

_KNOWN = (
    f"The formats are {', '.join(format.name for format in JSON_FORMATS)}, brat, "
    "and tables with the columns text, subject, relation and object"
)


def read_labelled(
    path: str | Path, ledger: Ledger, *, require_triples: bool = True
) -> list[Record]:
    """Every record of a file or folder. Labels that are lost, repaired or withdrawn are added to `ledger`."""
    earlier = len(ledger.entries)
    records = list(stream_labelled(path, ledger))
    if require_triples and not any(record.triples for record in records):
        causes = Ledger(ledger.entries[earlier:]).summary() or [
            "Label some relations, and export them with the texts."
        ]
        raise InputError(
            "\n".join([f"{sources.name_of(path)}: there is no usable triple.", *causes])
        )
    return records


def stream_labelled(path: str | Path, ledger: Ledger) -> Iterator[Record]:
    """The same, one at a time. JSON Lines takes flat memory, and "-" is standard input."""
    sources.check_exists(path)
    if sources.is_folder(path):
        return _read_folder(Path(path), ledger)
    return _read_file(Path(path), None, ledger)


def _read_folder(folder: Path, ledger: Ledger) -> Iterator[Record]:
    files = list(sources.files_under(folder))
    brat_texts = {brat.text_path(file) for file in files if suffix_of(file) == brat.SUFFIX}
    is_labelled = {file: _may_be_labelled(file) for file in files if file not in brat_texts}
    if not any(is_labelled.values()):
        raise InputError(f"{folder}: the folder has no labelled file. {_KNOWN}")
    if others := [
        str(file.relative_to(folder)) for file, wanted in is_labelled.items() if not wanted
    ]:
        names = textwrap.shorten(", ".join(others), 200)
        logger.warning(
            "%s: passed over %d file(s) that are not labelled data: %s", folder, len(others), names
        )
    for file in filter(is_labelled.get, files):
        yield from _read_file(file, folder, ledger)


def _may_be_labelled(file: Path) -> bool:
    if suffix_of(file) in {*JSON_SUFFIXES, *TABLE_SUFFIXES, brat.SUFFIX}:
        return True
    if not file.is_file():
        return False
    try:
        with open_lines(file) as lines:
            return looks_like_json(lines) or find_header(lines, table.matches) is not None
    except UnreadableFile:
        return False


def _read_file(path: Path, folder: Path | None, ledger: Ledger) -> Iterator[Record]:
    if suffix_of(path) == ".txt" and path.with_suffix(brat.SUFFIX).is_file():
        path = path.with_suffix(brat.SUFFIX)
    if suffix_of(path) == brat.SUFFIX:
        yield brat.read(path, sources.document_id(brat.text_path(path), folder), ledger)
        return
    with open_lines(path) as lines:
        if not looks_like_json(lines) and (header := find_header(lines, table.matches)):
            yield from table.read(lines, header, ledger)
        elif looks_like_json(lines) or suffix_of(path) in JSON_SUFFIXES:
            yield from _read_json(lines, ledger)
        else:
            unknown = f"{sources.opening_of(lines)}, which is no known format. {_KNOWN}"
            raise UnreadableFile(lines.name, table.explain_mismatch(lines) or unknown)


def _read_json(lines: Lines, ledger: Ledger) -> Iterator[Record]:
    for item in read_items(lines):
        if isinstance(item, Rejected):
            raise UnreadableFile(item.place, item.reason)
        try:
            record = _read_item(item, ledger)
        except BrokenRecord as error:
            raise UnreadableFile(item.place, str(error)) from error
        if record is not None:
            yield record


def _read_item(item: Item, ledger: Ledger) -> Record | None:
    format = recognise(item.value)
    if format is None:
        return _read_bare_text(item, ledger)
    text, labels = format.text(item.value), list(format.labels(item.value))
    if reason := format.left_out(item.value):
        for label in labels:
            ledger.add("skipped", reason, item.place, describe(label, text))
        if not labels:
            ledger.add("skipped", f"{reason} (a text without labels)", item.place, repr(text[:60]))
        return None
    record = build_record(text, labels, fields.as_id(format.id(item.value)), item.place, ledger)
    return replace(record, is_tokenized=format.is_tokenized(item.value))


def _read_bare_text(item: Item, ledger: Ledger) -> Record:
    """Some writers leave an empty list out. A record with any other list may have labels that we cannot see."""
    value = item.value
    if not isinstance(value, dict):
        raise BrokenRecord(f"a record should be a JSON object, not {item.raw[:60]}")
    if "annotation_id" in value:
        raise BrokenRecord("Label Studio's JSON-MIN export has no relations. Export as JSON")
    if "text" not in value or any(isinstance(each, list) and each for each in value.values()):
        raise BrokenRecord(
            f"no known format keeps a text and its relations under {list(value)[:12]}. {_KNOWN}"
        )
    ledger.add(
        "repaired", 'a record has no "triples", and is read as a text without any', item.place
    )
    return Record(
        fields.string(value, "text"),
        (),
        fields.as_id(value.get("id")),
        item.place,
        is_tokenized(value),
    )
