"""What every parser returns, and the form of the text that they share."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

MAX_BYTES = 256 * 2**20  # Of one document, as saved and once inflated.
BLANK_LINE = "\n\n"

_LONGEST_ROW = 500  # In characters. Past it, cells of several paragraphs lay out a page.
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff\ufffe\uffff]")
_C1 = re.compile("[\x80-\x9f]")  # What is called Latin-1 is Windows-1252, as browsers read it.
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Unreadable(Exception):
    """A document gives no text. The message is the cause; whoever catches it knows the place."""


class Attachment(NamedTuple):
    """A file inside a document. `suffix` says which kind it is."""

    name: str
    suffix: str
    content: bytes


@dataclass(frozen=True)
class Content:
    """What a document holds.

    Args:
        text: Its paragraphs, with a blank line between them.
        pages: The offset at which each page starts.
        unread: For each part that may hold text and was not read, what it is and why.
        attachments: The files in it, which are documents of their own.
    """

    text: str
    pages: tuple[int, ...] = ()
    unread: Sequence[str] = ()
    attachments: Sequence[Attachment] = ()


def check_size(size: int, what: str = "it is") -> None:
    if size > MAX_BYTES:
        raise Unreadable(f"{what} larger than the limit of {MAX_BYTES // 2**20} MiB. Split it")


def tidy(line: str) -> str:
    """With single, plain spaces, and without characters that are never drawn."""
    line = _C1.sub(lambda match: match[0].encode("latin-1").decode("cp1252", "ignore"), line)
    return " ".join(_UNSEEN.sub("", line).split())


def paragraphs_of(text: str) -> list[str]:
    """The tidied paragraphs of a text in which blank lines separate them."""
    lines = "\n".join(map(tidy, text.split("\n")))
    return [paragraph for paragraph in re.split(r"\n{2,}", lines.strip()) if paragraph]


def raised(text: str) -> str:
    """Superscript digits stay apart from the name or the number before them."""
    return text.translate(_SUPERSCRIPTS)


def row_paragraphs(cells: Iterable[Sequence[str]]) -> list[str]:
    """A table's row as one paragraph, unless the table only lays out a page.

    Args:
        cells: The paragraphs of each cell.
    """
    filled = [cell for cell in cells if cell]
    paragraphs = [paragraph for cell in filled for paragraph in cell]
    is_long = len(paragraphs) > len(filled) and sum(map(len, paragraphs)) > _LONGEST_ROW
    if len(filled) < 2 or is_long:
        return paragraphs
    return [" | ".join(map(_cell_text, filled))]


def _cell_text(paragraphs: Sequence[str]) -> str:
    *leading, last = (paragraph.replace("\n", " ") for paragraph in paragraphs)
    closed = [each if each.endswith(tuple(".,;:!?")) else f"{each};" for each in leading]
    return " ".join([*closed, last])
