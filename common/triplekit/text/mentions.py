"""Finding the place of a label that gives its entities as strings."""

import itertools
from dataclasses import replace
from typing import Literal

import regex

from triplekit.records import Entity, Triple

MentionRule = Literal["closest", "first"]

# A letter, mark or digit of a script that puts spaces between its words.
_WORD = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
_INSIDE_WORD = regex.compile(f"(?<={_WORD})(?={_WORD})", regex.V1)


def find_mentions(text: str, name: str) -> list[tuple[int, int]]:
    """Every (start, end) of `name` in `text`. Matches inside a word count only when there is no whole-word match."""
    spans = []
    start = text.find(name) if name else -1
    while start >= 0:
        spans.append((start, start + len(name)))
        start = text.find(name, start + 1)
    whole_words = [span for span in spans if not any(_INSIDE_WORD.match(text, edge) for edge in span)]
    return whole_words or spans


def locate(text: str, triple: Triple, rule: MentionRule = "closest") -> Triple | None:
    """The triple with offsets on both entities, or None if one is not in the text. Given offsets are kept."""
    subjects, objects = _places(text, triple.subject), _places(text, triple.object)
    if not subjects or not objects:
        return None
    subject, object_ = (subjects[0], objects[0]) if rule == "first" else _closest(subjects, objects)
    return replace(
        triple,
        subject=replace(triple.subject, start=subject[0], end=subject[1]),
        object=replace(triple.object, start=object_[0], end=object_[1]),
    )


def _places(text: str, entity: Entity) -> list[tuple[int, int]]:
    if entity.start is not None and entity.end is not None:
        return [(entity.start, entity.end)]
    return find_mentions(text, entity.text)


def _closest(
    subjects: list[tuple[int, int]], objects: list[tuple[int, int]]
) -> tuple[tuple[int, int], tuple[int, int]]:
    def distance(pair: tuple[tuple[int, int], tuple[int, int]]) -> tuple[bool, int]:
        gap = max(pair[0][0], pair[1][0]) - min(pair[0][1], pair[1][1])
        return gap < 0, gap  # A mention of its own is likelier to be meant than one inside the other entity.

    return min(itertools.product(subjects, objects), key=distance)
