"""Reading the texts to predict on. Labels are ignored, and a bad record does not end a long job."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, islice
from pathlib import Path

from triplekit.data import columns, fields, parquet
from triplekit.data.documents import ahead, kinds
from triplekit.data.documents.loading import load_documents
from triplekit.data.formats import brat, recognise, table
from triplekit.data.json_items import JSON_SUFFIXES, Item, looks_like_json, read_items
from triplekit.data.sources import (
    STANDARD_INPUT,
    BrokenRecord,
    Rejected,
    Source,
    UnreadableFile,
    check_exists,
    document_id,
    files_under,
    name_of,
    objects_under,
    open_source,
    reading_at,
    relative_name,
)
from triplekit.data.tables import TABLE_SUFFIXES, Header, find_header, read_rows
from triplekit.errors import InputError
from triplekit.files import content_suffix
from triplekit.records import Record
from triplekit.stores import Location, StorePath, locate, side_by_side

logger = logging.getLogger(__name__)

MAX_LEADING_BAD_RECORDS = 1000

_PLAIN_SUFFIXES = {".txt", ".text"}
_RECORD_SUFFIXES = JSON_SUFFIXES | TABLE_SUFFIXES | {parquet.SUFFIX}
_SUFFIXES = _PLAIN_SUFFIXES | kinds.SUFFIXES | _RECORD_SUFFIXES
_KINDS = ", ".join(sorted(_SUFFIXES))

type Results = Iterator[Record | Rejected]


@dataclass(frozen=True)
class TextFile:
    """A file to read.

    Args:
        path: The file, or "-".
        folder: The source in which it was found, or None if it was named itself.
        root: What a document's id is relative to, if anything.
        said: What has been said about its source, so that a folder does not repeat it.
    """

    path: Location
    folder: Location | None = None
    root: Location | None = None
    said: set[str] = field(default_factory=set, compare=False)

    @property
    def is_document(self) -> bool:
        """Whether it needs a parser. A pipe inside a folder is never opened."""
        is_known = content_suffix(self.path) in kinds.SUFFIXES
        return is_known and (not self.folder or self.path.is_file())

    @property
    def naming(self) -> str:
        """The part of its path on which its records depend."""
        if content_suffix(self.path) not in _RECORD_SUFFIXES:
            return relative_name(self.path, self.root)
        return relative_name(self.path, self.folder) if self.folder else ""

    def say(self, message: str) -> None:
        if message not in self.said:
            self.said.add(message)
            logger.info("%s: %s.", name_of(self.folder or self.path), message)


def stream_texts(sources: Sequence[str | Path], *, column: str | None = None) -> Results:
    """One record without labels for each text, in input order.

    A bad record, a bad file inside a folder, and a document or a part of one that cannot be read
    come as `Rejected`. Any other named source that cannot be used raises.

    Args:
        sources: Files or folders, on a disk or in an object store, or "-" for standard input.
        column: The table's column or the JSON key that holds the text.
    """
    return chain.from_iterable(read_each(find_files(sources), column))


def find_files(
    sources: Sequence[str | Path], skip: Callable[[TextFile], bool] = lambda file: False
) -> list[TextFile]:
    """Listed before any is read, so that an output which appears meanwhile is no input."""
    named = [source for source in sources if str(source) != STANDARD_INPUT]
    # With two sources of documents, only whole paths keep the ids apart.
    is_alone = sum(content_suffix(source) not in _RECORD_SUFFIXES for source in named) <= 1
    files = []
    for source in sources:
        path = locate(source)
        check_exists(path if isinstance(path, StorePath) else source)
        if str(source) == STANDARD_INPUT or not path.is_dir():
            if isinstance(path, Path) and brat.is_annotations(path):
                path = brat.text_path(path)
            files.append(TextFile(path))
            continue
        root = path if is_alone else None
        said: set[str] = set()
        under = objects_under(path) if isinstance(path, StorePath) else files_under(path)
        listed = [TextFile(each, path, root, said) for each in under]
        kept = [file for file in listed if not brat.is_annotations(file.path) and not skip(file)]
        if not any(content_suffix(file.path) in _SUFFIXES for file in kept):
            raise InputError(f"{path}: the folder has no file that can be read ({_KINDS})")
        files += kept
    if document := next((file for file in files if file.is_document), None):
        kinds.require_libraries(document.path)
    return files


def read_texts(file: TextFile, column: str | None) -> Results:
    """What `stream_texts` yields for one file. For many, `read_each` is quicker."""
    return chain.from_iterable(read_each([file], column))


def read_each(files: Sequence[TextFile], column: str | None) -> Iterator[Results]:
    """The results of each file, to be used in turn. Documents are parsed ahead, side by side."""
    steps = ahead.parsed_ahead(_steps(files, column))
    for _, own in groupby(steps, key=lambda step: step.file_number):
        yield (result for step in own for result in step.results())


def _steps(files: Sequence[TextFile], column: str | None) -> Iterator[ahead.Step]:
    is_remote = any(isinstance(file.path, StorePath) for file in files)
    for number, file in enumerate(side_by_side(_fetched, files) if is_remote else files):
        if not file.is_document:
            held = file.path.content if isinstance(file.path, StorePath) else None
            yield ahead.Step(number, _read_in_turn(file, column), len(held or b""))
            continue
        for loaded in load_documents(file.path, file.root):
            yield ahead.Step(number, [loaded] if isinstance(loaded, Rejected) else loaded)


def _fetched(file: TextFile) -> TextFile:
    if isinstance(file.path, StorePath) and content_suffix(file.path) in _SUFFIXES:
        return replace(file, path=file.path.fetched())
    return file


def _read_in_turn(file: TextFile, column: str | None) -> Results:
    """Reads nothing until its first result is asked for."""
    try:
        if better := kinds.SAVE_AS.get(content_suffix(file.path)):
            reason = f"this kind of file is not read. Save it as {better}"
            raise UnreadableFile(str(file.path), reason)
        if file.folder and not is_readable_kind(file.path):
            reason = f"this is not a readable file of a known kind ({_KINDS})"
            raise UnreadableFile(str(file.path), reason)
        results = _read_file(file, column)
        first = next(results, None)
        if first is None:
            raise UnreadableFile(name_of(file.path), "it holds no record")
        yield from chain([first], results)
    except UnreadableFile as error:
        if not file.folder:
            raise
        yield error.rejected


def is_readable_kind(path: Location) -> bool:
    return content_suffix(path) in _SUFFIXES and path.is_file()


def _read_file(file: TextFile, column: str | None) -> Results:
    suffix = content_suffix(file.path)
    if suffix == parquet.SUFFIX:

        def choose(names: list[str]) -> list[str]:
            others = columns.candidates(names, (("id", "tokenized", "pages"),))
            return list(dict.fromkeys([columns.choose_text(names, column), *others]))

        yield from _read_items(parquet.read_items(file.path, choose), file, column)
        return
    with open_source(file.path) as source:
        # A document's suffix is trusted, unless the file was named together with --column.
        needs_column = column and not file.folder
        may_hold_records = needs_column or suffix not in _PLAIN_SUFFIXES
        if suffix in JSON_SUFFIXES or (may_hold_records and looks_like_json(source)):
            yield from _read_items(read_items(source), file, column)
        elif may_hold_records and (header := _find_header(source, suffix, column)):
            yield from _read_table(source, header, file, column)
        elif suffix in TABLE_SUFFIXES or needs_column:
            raise UnreadableFile(source.name, columns.no_text(column, f"({source.describe()})"))
        else:
            if column:
                file.say(f"reading each {suffix} file as one document, without --column")
            is_piped = str(file.path) == STANDARD_INPUT
            id = None if is_piped else document_id(file.path, file.root)
            yield Record(source.document(), id=id, place=source.name)


def _read_items(items: Iterator[Item | Rejected], file: TextFile, column: str | None) -> Results:
    """If no record has a text, the file or the flag is at fault, and one message is enough."""
    results = (_read_item(item, file, column) for item in items)
    leading: list[Rejected] = []
    for result in islice(results, MAX_LEADING_BAD_RECORDS):
        if isinstance(result, Record):
            yield from chain(leading, [result], results)
            return
        leading.append(result)
    if leading:
        scope = f"None of the first {len(leading):,} record(s) can be read"
        raise UnreadableFile(leading[0].place, f"{leading[0].reason}. {scope}")


def _read_item(item: Item | Rejected, file: TextFile, column: str | None) -> Record | Rejected:
    if isinstance(item, Rejected):
        return item
    value = item.value
    try:
        if isinstance(value, str):
            return Record(fields.as_string(value, "text"), place=item.place)
        if not isinstance(value, dict):
            raise fields.wrong("record", 'an object with a "text"', [] if value is None else value)
        format = recognise(value)
        id = fields.as_id(format.id(value) if format else fields.raw_id(value))
        if format and not column:
            text = format.text(value)
            pages = fields.pages(value, text)
            return Record(text, (), id, item.place, format.is_tokenized(value), pages=pages)
        values = value["data"] | value if isinstance(value.get("data"), dict) else value
        key = columns.choose_text(list(values), column)
        text = fields.string(values, key)
        file.say(f'reading the texts from "{key}"')
        if key != "text":
            return Record(text, (), id, item.place)
        pages = fields.pages(value, text)
        return Record(text, (), id, item.place, fields.is_tokenized(value), pages=pages)
    except BrokenRecord as error:
        return Rejected(item.place, str(error), item.raw)


def _find_header(source: Source, suffix: str, column: str | None) -> Header | None:
    """Without a table's suffix or --column, only the four columns of labels show a table."""
    header = None if column else find_header(source, table.matches)
    if header is None and (column or suffix in TABLE_SUFFIXES):
        header = find_header(source, lambda names: columns.text_candidates(names, column))
    return header


def _read_table(source: Source, header: Header, file: TextFile, column: str | None) -> Results:
    labelled_texts = []
    if table.matches(header.names):
        labelled_texts = columns.candidates(header.names, columns.ANY_TEXT)
    names = labelled_texts if labelled_texts and not column else header.names
    with reading_at(source.place(header.number)):
        name = columns.choose_text(names, column)
    file.say(f'reading the texts from the column "{name}", under line {header.number}')
    key = columns.column_key(name)
    rows = read_rows(source, header, [name])
    if name in labelled_texts:  # A text is repeated for each of its triples.
        groups = table.rows_by_text(rows, key)
        rows = (group if isinstance(group, Rejected) else group[0] for group in groups)
    for row in rows:
        yield row if isinstance(row, Rejected) else Record(row.cells[key], (), row.id, row.place)
