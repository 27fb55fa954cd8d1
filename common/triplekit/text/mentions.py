"""Finding the place of a label that gives its entities as strings."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from typing import Literal

import regex

from triplekit.records import Entity, Span, Triple

MentionRule = Literal["closest", "first"]

# A letter, mark or digit of a script that puts spaces between its words.
_WORD = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
_INSIDE_WORD = regex.compile(f"(?<={_WORD})(?={_WORD})", regex.V1)


def find_mentions(text: str, name: str) -> list[Span]:
    """Every (start, end) of `name` in `text`. Matches inside a word count only when there is no whole-word match."""
    spans = []
    start = text.find(name) if name else -1
    while start >= 0:
        spans.append((start, start + len(name)))
        start = text.find(name, start + 1)
    whole_words = [
        span for span in spans if not any(_INSIDE_WORD.match(text, edge) for edge in span)
    ]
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


def _places(text: str, entity: Entity) -> list[Span]:
    if entity.start is not None and entity.end is not None:
        return [(entity.start, entity.end)]
    return find_mentions(text, entity.text)


def _closest(subjects: list[Span], objects: list[Span]) -> tuple[Span, Span]:
    """A mention of its own is likelier to be meant than one inside the other entity, so overlaps come last."""
    pairs = []
    for subject in subjects:
        before = bisect_right(objects, subject[0], key=lambda span: span[1]) - 1
        after = bisect_left(objects, subject[1], key=lambda span: span[0])
        pairs += [
            (subject, objects[index]) for index in (before, after) if 0 <= index < len(objects)
        ]
    return min(
        pairs, key=lambda pair: max(pair)[0] - min(pair)[1], default=(subjects[0], objects[0])
    )
