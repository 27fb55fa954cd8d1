"""Reading the texts to predict on. Labels are ignored, and one bad record does not end a long job."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from triplekit.data import fields, parquet
from triplekit.data.formats import brat, recognise, table
from triplekit.data.formats.records import is_tokenized
from triplekit.data.json_items import JSON_SUFFIXES, Item, looks_like_json, read_items
from triplekit.data.sources import (
    STANDARD_INPUT,
    BrokenRecord,
    Lines,
    Rejected,
    UnreadableFile,
    check_exists,
    document_id,
    files_under,
    is_folder,
    open_lines,
    opening_of,
    suffix_of,
)
from triplekit.data.tables import TABLE_SUFFIXES, TEXT_COLUMNS, column_key, find_header, read_rows
from triplekit.errors import InputError
from triplekit.records import Record

__all__ = ["Rejected", "TextFile", "find_files", "is_readable_kind", "read_texts", "stream_texts"]

MAX_LEADING_BAD_RECORDS = 1000

_NAME_THE_COLUMN = "Name the one that holds the text with --column"
_DOCUMENT_SUFFIXES = {".txt", ".text", ".md"}
_SUFFIXES = _DOCUMENT_SUFFIXES | JSON_SUFFIXES | TABLE_SUFFIXES | {parquet.SUFFIX}
_KINDS = ", ".join(sorted(_SUFFIXES))


class TextFile(NamedTuple):
    """`folder` is the source in which the file was found, and None if the file was named itself."""

    path: Path
    folder: Path | None = None


def stream_texts(
    sources: Sequence[str | Path], *, column: str | None = None
) -> Iterator[Record | Rejected]:
    """One record without triples for each text, in input order. `column` names a table's column or a JSON key.

    A bad record, or a bad file inside a folder, comes as `Rejected`. A named source that cannot be used raises.
    """
    return chain.from_iterable(read_texts(file, column) for file in find_files(sources))


def find_files(
    sources: Sequence[str | Path], skip: Callable[[TextFile], bool] = lambda file: False
) -> list[TextFile]:
    """Listed before any is read, so that an output which appears in a folder meanwhile is not taken for input."""
    files = []
    for source in sources:
        check_exists(source)
        path = Path(source)
        if not is_folder(source):
            files.append(TextFile(brat.text_path(path) if suffix_of(path) == brat.SUFFIX else path))
            continue
        listed = (
            TextFile(file, path) for file in files_under(path) if suffix_of(file) != brat.SUFFIX
        )
        kept = [file for file in listed if not skip(file)]
        if not any(suffix_of(file.path) in _SUFFIXES for file in kept):
            raise InputError(
                f"{path}: the folder has no file of a kind that can be read ({_KINDS})"
            )
        files += kept
    return files


def read_texts(file: TextFile, column: str | None) -> Iterator[Record | Rejected]:
    """What `stream_texts` yields for one file."""
    if file.folder and not is_readable_kind(file.path):
        yield Rejected(str(file.path), f"this is not a readable file of a known kind ({_KINDS})")
        return
    try:
        yield from _read_file(file.path, file.folder, column)
    except UnreadableFile as error:
        if not file.folder:
            raise
        yield error.rejected


def is_readable_kind(path: Path) -> bool:
    return suffix_of(path) in _SUFFIXES and path.is_file()


def _read_file(path: Path, folder: Path | None, column: str | None) -> Iterator[Record | Rejected]:
    suffix, is_piped = suffix_of(path), str(path) == STANDARD_INPUT
    if suffix == parquet.SUFFIX:
        yield from _read_items(parquet.read_items(path, _text_columns(column)), column)
        return
    with open_lines(path) as lines:
        if suffix in _DOCUMENT_SUFFIXES:
            results = None
        elif suffix in JSON_SUFFIXES or looks_like_json(lines):
            results = _read_items(read_items(lines), column)
        elif suffix in TABLE_SUFFIXES or column or find_header(lines, table.matches):
            results = _read_table(lines, column)
        else:
            results = None
        if results is None:
            yield Record(
                lines.document(),
                id=None if is_piped else document_id(path, folder),
                place=lines.name,
            )
        elif (first := next(results, None)) is None:
            raise UnreadableFile(lines.name, "it holds no record")
        else:
            yield first
            yield from results


def _read_items(
    items: Iterator[Item | Rejected], column: str | None
) -> Iterator[Record | Rejected]:
    # If no record has a text, the fault is the file's or the flag's, and one message serves better than thousands.
    results = (item if isinstance(item, Rejected) else _read_item(item, column) for item in items)
    leading: list[Rejected] = []
    for result in results:
        if isinstance(result, Record):
            yield from chain(leading, [result], results)
            return
        leading.append(result)
        if len(leading) == MAX_LEADING_BAD_RECORDS:
            break
    if leading:
        scope = (
            f"None of the first {len(leading):,} records can be read"
            if len(leading) > 1
            else "It is the only record"
        )
        raise UnreadableFile(leading[0].place, f"{leading[0].reason}. {scope}")


def _read_item(item: Item, column: str | None) -> Record | Rejected:
    try:
        return _record(item.value, column, item.place)
    except BrokenRecord as error:
        return Rejected(item.place, str(error), item.raw)


def _record(value: Any, column: str | None, place: str) -> Record:
    if isinstance(value, str):
        return Record(fields.as_string(value, "text"), place=place)
    if not isinstance(value, dict):
        raise fields.wrong("record", 'an object with a "text"', [] if value is None else value)
    format = recognise(value)
    if format and not column:
        text, has_tokens = format.text(value), format.is_tokenized(value)
    else:
        text, has_tokens = _text_by_name(value, column), not column and is_tokenized(value)
    return Record(
        text, (), fields.as_id(format.id(value) if format else value.get("id")), place, has_tokens
    )


def _text_by_name(value: fields.Json, column: str | None) -> str:
    candidates = {**value["data"], **value} if isinstance(value.get("data"), dict) else value
    keys = {column_key(key): key for key in candidates}
    for name in _text_columns(column):
        if name in keys:
            return fields.string(candidates, keys[name])
    raise BrokenRecord(
        f'there is no "{column or "text"}" among {list(candidates)[:12]}. {_NAME_THE_COLUMN}'
    )


def _text_columns(column: str | None) -> tuple[str, ...]:
    return (column_key(column),) if column else TEXT_COLUMNS


def _read_table(lines: Lines, column: str | None) -> Iterator[Record | Rejected]:
    names = _text_columns(column)
    header = find_header(lines, lambda header: header.first_of(names) is not None)
    if header is None:
        reason = f'there is no column "{column or "text"}": {opening_of(lines)}. {_NAME_THE_COLUMN}'
        raise UnreadableFile(lines.name, reason)
    text_column = str(header.first_of(names))
    repeats_texts = table.matches(header) and text_column == header.first_of(TEXT_COLUMNS)
    seen: set[bytes] = set()
    for row in read_rows(lines, header, [text_column]):
        if isinstance(row, Rejected):
            yield row
            continue
        text = row.cells[text_column]
        if repeats_texts:
            digest = hashlib.blake2b(text.strip().encode(), digest_size=16).digest()
            if digest in seen:
                continue
            seen.add(digest)
        yield Record(text, id=row.id, place=row.place)
