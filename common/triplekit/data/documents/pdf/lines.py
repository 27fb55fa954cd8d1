"""A line of a page, and what its text says about the lines around it."""

from dataclasses import dataclass
from typing import NamedTuple

import regex

BULLETS = "•◦▪▫■□●○‣⁃∙·►▶➢➤✓✔❖\uf0a7\uf0b7\uf0d8\uf076\uf0fc"
NUMBERING = regex.compile(r"\(?(?:\d{1,2}(?:\.\d{1,2})*|[a-z]|[ivx]{1,4})[.)]|\[\d{1,3}\]|[-–*]")
# Scripts without spaces, in which a line may wrap after any letter.
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\u3000-\u303f\uff00-\uffef]")

_SENTENCE_END = regex.compile(r"(?r)[\p{Sentence_Terminal}…:][\p{Pe}\p{Pf}\"'⁰¹²³⁴-⁹]*")
_TITLE_OR_INITIAL = regex.compile(r"(?r)\b(?:\p{Lu}|Mrs?|Ms|Dr|Prof|St)\.")
_RIGHT_TO_LEFT = regex.compile(r"[\p{Hebrew}\p{Arabic}]")


class Box(NamedTuple):
    """In points from the top left corner of the page, as it is read."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def is_level_with(self, other: Box) -> bool:
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared > 0.45 * min(self.height, other.height)

    def gap_to(self, other: Box) -> float:
        """The distance across, which is negative if one box is above the other."""
        return max(other.left - self.right, self.left - other.right)


class Word(NamedTuple):
    """`start` is the index of its first letter among those of the page."""

    text: str
    start: int
    box: Box


@dataclass(slots=True, eq=False)
class Line:
    """Words side by side. A gap as wide as that between two cells of a table ends a line.

    Args:
        text: The words, with single spaces and without a bullet.
        box: Where they are.
        page: The page's index.
        size: The size of the font, in points.
        first_word: The width that the line above would have needed to hold the first word.
        is_bold: Whether all of it is.
        has_bullet: Whether it starts a list item.
        is_artifact: Whether the file marks it as no part of the text.
        room: The width that is left at its end, in its column.
    """

    text: str
    box: Box
    page: int
    size: float
    first_word: float
    is_bold: bool = False
    has_bullet: bool = False
    is_artifact: bool = False
    room: float = 0

    @property
    def ends_sentence(self) -> bool:
        return bool(_SENTENCE_END.match(self.text)) and not _TITLE_OR_INITIAL.match(self.text)

    @property
    def is_numbered(self) -> bool:
        return NUMBERING.fullmatch(self.text.partition(" ")[0]) is not None

    @property
    def may_start_note(self) -> bool:
        return self.text[0].isdigit() or self.text[0] in "*†‡"

    @property
    def starts_in_lower_case(self) -> bool:
        return self.text[0].islower() and not self.is_numbered

    @property
    def is_right_to_left(self) -> bool:
        return not self.text.isascii() and _RIGHT_TO_LEFT.search(self.text) is not None

    def has_size_of(self, other: Line) -> bool:
        return abs(self.size - other.size) < 0.06 * self.size


@dataclass
class Page:
    """`problem` says why the page's text cannot be read, if it cannot."""

    lines: list[Line]
    width: float
    height: float
    problem: str | None = None


def box_around(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))
