"""Reading labelled data in any format."""

import logging
import textwrap
from collections.abc import Iterator
from pathlib import Path

from triplekit.data import fields, parquet, sources
from triplekit.data.formats import JSON_FORMATS, brat, recognise, table
from triplekit.data.json_items import JSON_SUFFIXES, Item, looks_like_json, read_items
from triplekit.data.labels import RawRecord, build_record
from triplekit.data.sources import BrokenRecord, UnreadableFile, open_source, reading_at, unbroken
from triplekit.data.tables import TABLE_SUFFIXES, find_header
from triplekit.data.versions import Versions
from triplekit.errors import InputError
from triplekit.files import content_suffix
from triplekit.ledger import Ledger
from triplekit.records import Record

logger = logging.getLogger(__name__)

LABELLED_SUFFIXES = JSON_SUFFIXES | TABLE_SUFFIXES | {parquet.SUFFIX}

_KNOWN = (
    f"The formats are {', '.join(format.name for format in JSON_FORMATS)}, brat, "
    "and tables with the columns text, subject, relation and object"
)


def read_labelled(
    path: str | Path, ledger: Ledger, *, require_triples: bool = True
) -> list[Record]:
    """Every record of a file or folder.

    Args:
        path: The file or folder, or "-" for standard input.
        ledger: Takes the labels that are lost, repaired or skipped.
        require_triples: Whether data without any triple is an error.
    """
    return list(stream_labelled(path, ledger, require_triples=require_triples))


def stream_labelled(
    path: str | Path, ledger: Ledger, *, require_triples: bool = False
) -> Iterator[Record]:
    """`read_labelled`, one record at a time."""
    sources.check_exists(path)
    own = Ledger(ledger.enter)
    if sources.is_folder(path):
        raw_records = _read_folder(Path(path), own)
    else:
        raw_records = _read_file(Path(path), None, own)
    has_triples = False
    for raw in raw_records:
        if raw.left_out:
            _count_left_out(raw, raw.left_out, own)
            continue
        record = build_record(raw, own)
        has_triples = has_triples or bool(record.triples)
        yield record
    if require_triples and not has_triples:
        causes = own.summary() or ["Label some relations, and export them with the texts."]
        problem = f"{sources.name_of(path)}: there is no usable triple."
        raise InputError("\n".join([problem, *causes]))


def _count_left_out(raw: RawRecord, reason: str, ledger: Ledger) -> None:
    for label in raw.labels:
        ledger.add("skipped", reason, raw.place, label.describe(raw.text))
    if not raw.labels:
        reason = f"{reason} (a text without labels)"
        ledger.add("skipped", reason, raw.place, repr(raw.text[:60]), "text")


def _read_folder(folder: Path, ledger: Ledger) -> Iterator[RawRecord]:
    files = _labelled_files(folder)
    exports = [file for file in files if content_suffix(file) in JSON_SUFFIXES]
    versions = Versions()
    if len(exports) > 1:
        for file in exports:
            versions.add(file, _read_file(file, folder, Ledger(lambda entry: None)))
    for file in files:
        for raw in _read_file(file, folder, ledger):
            yield versions.checked(file, raw)


def _labelled_files(folder: Path) -> list[Path]:
    files = list(sources.files_under(folder))
    brat_texts = {brat.text_path(file) for file in files if brat.is_annotations(file)}
    is_labelled = {file: _may_be_labelled(file) for file in files if file not in brat_texts}
    labelled = [file for file in is_labelled if is_labelled[file]]
    if not labelled:
        raise InputError(f"{folder}: the folder has no labelled file. {_KNOWN}")
    if others := [str(file.relative_to(folder)) for file in is_labelled if not is_labelled[file]]:
        names = textwrap.shorten(", ".join(others), 200)
        logger.warning(
            "%s: passed over %d file(s) that are not labelled data: %s", folder, len(others), names
        )
    return labelled


def _may_be_labelled(file: Path) -> bool:
    if content_suffix(file) in LABELLED_SUFFIXES or brat.is_annotations(file):
        return True
    if not file.is_file():
        return False
    try:
        with open_source(file) as source:
            return looks_like_json(source) or find_header(source, table.matches) is not None
    except UnreadableFile:
        return False


def _read_file(path: Path, folder: Path | None, ledger: Ledger) -> Iterator[RawRecord]:
    suffix = content_suffix(path)
    if suffix == ".txt" and path.with_suffix(brat.SUFFIX).is_file():
        path = path.with_suffix(brat.SUFFIX)
    if brat.is_annotations(path):
        yield brat.read(path, sources.document_id(brat.text_path(path), folder))
        return
    if suffix == parquet.SUFFIX:
        yield from (_read_item(item, ledger) for item in parquet.read_items(path))
        return
    with open_source(path) as source:
        if suffix in JSON_SUFFIXES or looks_like_json(source):
            yield from (_read_item(item, ledger) for item in unbroken(read_items(source)))
        elif header := find_header(source, table.matches):
            yield from table.read(source, header)
        else:
            unknown = f"{source.describe()}, which is no known format. {_KNOWN}"
            raise UnreadableFile(source.name, table.explain_mismatch(source) or unknown)


def _read_item(item: Item, ledger: Ledger) -> RawRecord:
    with reading_at(item.place):
        if format := recognise(item.value):
            return format.read(item.value, item.place)
        return _read_bare_text(item, ledger)


def _read_bare_text(item: Item, ledger: Ledger) -> RawRecord:
    """Some writers leave an empty list out. Any other list may hold labels that we cannot see."""
    value = item.value
    if not isinstance(value, dict):
        raise BrokenRecord(f"a record should be a JSON object, not {item.raw[:60]}")
    if "annotation_id" in value:
        raise BrokenRecord("Label Studio's JSON-MIN export has no relations. Export as JSON")
    others = [each for key, each in value.items() if key != "pages"]
    if "text" not in value or any(isinstance(each, list) and each for each in others):
        raise BrokenRecord(
            f"no known format keeps a text and its relations under {list(value)[:12]}. {_KNOWN}"
        )
    reason = 'a record has no "triples", and is read as a text without any'
    ledger.add("repaired", reason, item.place, kind="text")
    text = fields.string(value, "text")
    return RawRecord(
        text,
        item.place,
        fields.as_id(fields.raw_id(value)),
        is_tokenized=fields.is_tokenized(value),
        partial=fields.is_partial(value),
        pages=fields.pages(value, text),
    )
