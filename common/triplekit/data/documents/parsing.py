"""From a document's bytes to records: its own, and those of its attachments."""

import importlib
from collections.abc import Iterator
from typing import NamedTuple

from triplekit.data.documents.content import Content, Unreadable, check_size
from triplekit.data.documents.kinds import PARSERS, SAVE_AS
from triplekit.data.sources import Rejected
from triplekit.records import MAX_CHARACTERS, Record

_PARSERS = PARSERS | {".txt": "plain", ".text": "plain"}
_DEEPEST = 10  # Attachments inside attachments.


class Document(NamedTuple):
    """A file's bytes, with the id and the place that its record will have."""

    id: str
    place: str
    suffix: str
    content: bytes


def parse(document: Document, depth: int = 0) -> Iterator[Record | Rejected]:
    """The document's record, a reject for each part that is not read, then its attachments."""
    try:
        content = _content(document, depth)
    except Unreadable as error:
        yield Rejected(document.place, str(error))
        return
    if content.text.strip():
        text = _writable(content.text)
        yield Record(text, id=document.id, place=document.place, pages=content.pages)
    elif not content.unread and not content.attachments:
        yield Rejected(document.place, "it holds no text")
    for reason in content.unread:
        yield Rejected(document.place, reason)
    names: set[str] = set()
    for number, attachment in enumerate(content.attachments, 1):
        name = _writable(attachment.name)
        if name in names:
            name = f"{number}/{name}"
        names.add(name)
        id = f"{document.id}/{name}"
        place = f"{document.place}, attachment {name}"
        inner = Document(id, place, attachment.suffix.lower(), attachment.content)
        yield from parse(inner, depth + 1)


def _content(document: Document, depth: int) -> Content:
    if document.suffix not in _PARSERS:
        kind = SAVE_AS.get(document.suffix, "a file of a kind that is read")
        raise Unreadable(f"an attachment of this kind is not read. Save it as {kind}")
    if depth > _DEEPEST:
        raise Unreadable(f"it lies inside more than {_DEEPEST} other documents. Save it as a file")
    if not document.content:
        raise Unreadable("it is empty")
    check_size(len(document.content))
    parser = importlib.import_module(f"{__package__}.{_PARSERS[document.suffix]}")
    try:
        content: Content = parser.parse(document.content)
    except Unreadable, MemoryError:
        raise
    except Exception as error:  # Parsers meet damage with errors of every type.
        raise Unreadable(f"it is damaged ({type(error).__name__}: {error})") from error
    if len(content.text) > MAX_CHARACTERS:
        raise Unreadable(f"its text is over the limit of {MAX_CHARACTERS:,} characters. Split it")
    return content


def _writable(text: str) -> str:
    """With a question mark for each lone surrogate, so that offsets stay."""
    return text.encode("utf-8", "replace").decode()
