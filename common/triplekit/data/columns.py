"""Which column of a table, or key of an object, holds what."""

import re
from collections.abc import Sequence

from triplekit.data.sources import BrokenRecord

# Accepted names in ranks. A name wins over those of later ranks, and ties with those of its own.
type Ranks = tuple[tuple[str, ...], ...]

TEXT: Ranks = (("text",), ("sentence", "senttext", "content", "body", "abstract", "passage"))
# These two are as often a date and a file's name, so they need other evidence.
ANY_TEXT: Ranks = (*TEXT, ("sent", "document"))

_NAME_THE_COLUMN = "Name the one that holds the text with --column"
_IGNORED = re.compile(r"[\s_.\-\ufeff]")


def column_key(name: str) -> str:
    """The same for "Head Type", "head_type" and " HeadType"."""
    return _IGNORED.sub("", name).casefold()


def candidates(names: Sequence[str], ranks: Ranks) -> list[str]:
    """The names of the best rank that has any."""
    for rank in ranks:
        if found := [name for name in names if column_key(name) in rank]:
            return found
    return []


def text_candidates(names: Sequence[str], column: str | None) -> list[str]:
    """The names that may hold the text to predict on. `column` is what the user asked for."""
    if names.count(column or "text") == 1:
        return [column or "text"]
    if column:
        return candidates(names, ((column_key(column),),))
    others = [name for name in names if column_key(name) not in ("", "id")]
    return candidates(names, ANY_TEXT if len(others) == 1 else TEXT)


def choose_text(names: Sequence[str], column: str | None) -> str:
    """The one name that holds the text to predict on. None, or several, is a `BrokenRecord`."""
    found = text_candidates(names, column)
    if not found:
        raise BrokenRecord(no_text(column, f"among {list(names[:12])}"))
    return only(found, "text", _NAME_THE_COLUMN)


def no_text(column: str | None, where: str) -> str:
    return f'there is no column "{column or "text"}" {where}. {_NAME_THE_COLUMN}'


def only(found: list[str], role: str, fix: str) -> str:
    """The sole candidate for a role."""
    if len(found) == 1:
        return found[0]
    if len(set(found)) == 1:
        raise BrokenRecord(f'two columns are called "{found[0]}". Rename one')
    choices = " or ".join(f'"{name}"' for name in found)
    raise BrokenRecord(f"cannot tell whether {choices} holds the {role}. {fix}")
