"""Which mentions of one text are drawn as one node."""

import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from triplekit.records import Entity

_LINE_BREAK = r"\s*[\n\r\u2028]\s*"
# A break can stand for nothing, as in Chinese or after a name's own hyphen, or bring a hyphen.
_JOINS = (re.compile(_LINE_BREAK), re.compile(f"[-\u00ad\u2010]{_LINE_BREAK}"))


class Name(NamedTuple):
    text: str
    type: str | None


def name_nodes(mentions: Iterable[Entity]) -> dict[Entity, Name]:
    """Each mention's node. White space and line breaks inside a name make no difference."""
    spaced = {mention: _tidy(mention.text) for mention in mentions}
    spellings = set(spaced.values())
    names = {}
    for mention, spelling in spaced.items():
        joined = (_tidy(join.sub("", mention.text)) for join in _JOINS)
        written_elsewhere = (each for each in joined if each != spelling and each in spellings)
        names[mention] = Name(next(written_elsewhere, spelling), mention.type)
    return names


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())
