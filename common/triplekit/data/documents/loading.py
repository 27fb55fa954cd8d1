"""The bytes of the documents in a file: one, or each message of a mailbox."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from triplekit.data.documents import content
from triplekit.data.documents.content import Unreadable, check_size
from triplekit.data.documents.kinds import MAILBOX
from triplekit.data.documents.parsing import Document
from triplekit.data.sources import Rejected, UnreadableFile, document_id, open_binary
from triplekit.files import content_suffix
from triplekit.stores import Location

# A sender and a time, so that a sentence which starts with "From" splits no message.
_SEPARATOR = re.compile(rb"From (\S* +\w{3},? .*\d:\d\d.*\d{4}.*|-? *)\r?\n")
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)


def load_documents(path: Location, root: Location | None) -> Iterator[Document | Rejected]:
    """At least one result. A file that cannot be read is a `Rejected`.

    Args:
        path: A file with one of the documents' suffixes, which that of a compression may follow.
        root: What ids are relative to, if anything.
    """
    suffix = content_suffix(path)
    try:
        id = document_id(path, root)
        with open_binary(path) as file:
            if suffix == MAILBOX:
                yield from _messages(file, id, str(path))
                return
            check_size(path.stat().st_size)
            whole = file.read(content.MAX_BYTES + 1)
            check_size(len(whole), "inflated, it is")
        yield Document(id, str(path), suffix, whole)
    except Unreadable as error:
        yield Rejected(str(path), str(error))
    except UnreadableFile as error:
        yield error.rejected


def _messages(file: IO[bytes], id: str, name: str) -> Iterator[Document | Rejected]:
    for number, message in enumerate(_split(file), 1):
        place = f"{name}, message {number}"
        try:
            check_size(len(message))
            yield Document(f"{id}/{number}", place, ".eml", _ESCAPED.sub(rb"\1", message))
        except Unreadable as error:
            yield Rejected(place, str(error))


def _split(file: IO[bytes]) -> Iterator[bytes]:
    """Each message, of which little more than the limit is kept. `mailbox` needs a plain file."""
    lines = iter(partial(file.readline, 2**20), b"")
    first = next((line for line in lines if line.strip()), b"")
    if not first.startswith(b"From "):
        raise Unreadable('it is no mailbox, since it does not start with "From "')
    message = bytearray()
    for line in lines:
        if _SEPARATOR.fullmatch(line):
            yield bytes(message)
            message.clear()
        elif len(message) <= content.MAX_BYTES:
            message += line
    yield bytes(message)
