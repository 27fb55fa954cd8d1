"""What every view needs: users' text as text, each type's colour, and the files of `web/`."""

import functools
import html
import re
import zlib
from importlib import resources

_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROL_PICTURES = 0x2400

# By a type's first letters, so that the usual types are far apart under any of their names.
_USUAL_HUES = {
    "PER": 42,
    "PEO": 42,
    "LOC": 212,
    "GPE": 185,
    "ORG": 140,
    "MIS": 275,
    "OTH": 275,
    "TIM": 330,
    "DAT": 330,
    "NUM": 8,
}
_UNTYPED_HUE = 228


def visible(text: str) -> str:
    """The text, at the same length, with a picture such as ␀ for what markup cannot hold."""
    return _UNPRINTABLE.sub(_picture_of, text)


def _picture_of(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code < ord(" "):
        return chr(_CONTROL_PICTURES + code)
    return "\N{REPLACEMENT CHARACTER}"


def escape_text(text: str) -> str:
    """The text as HTML or SVG, for an element or a quoted attribute."""
    return html.escape(visible(text))


def type_hue(entity_type: str | None) -> int:
    """A hue in degrees. It depends on the name alone, so a type keeps its colour everywhere."""
    if not entity_type:
        return _UNTYPED_HUE
    by_chance = zlib.crc32(entity_type.encode()) % 360
    return _USUAL_HUES.get(entity_type[:3].upper(), by_chance)


@functools.cache
def web_files(*names: str) -> str:
    """The contents of these files of `web/`, one after another."""
    folder = resources.files("triplekit.drawing") / "web"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)
