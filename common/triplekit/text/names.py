"""What the training labels show about names, and tidying predicted names to match.

A network can point at any two tokens. These rules keep its answers to the forms that it was taught.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import regex

from triplekit.records import Span
from triplekit.text.operations import SPACE, Array, Operations

_BRACKETS = "()[]{}<>|*"
_STRAY_MARKS = _BRACKETS + ",;:\"'`“”‘’«»-–—/&_"
# Scripts without capitals are left out: many put no spaces between words, or join particles on.
_IN_WORD = r"[\p{Lu}\p{Ll}\p{M}\p{Nd}&]"
_INSIDE_WORD = regex.compile(f"(?<={_IN_WORD}){_IN_WORD}")
_LONGEST_WORD = 40
_LEAST_LIMIT = 60  # Of a name's length. A few short labels say little about the longest name.
_RARE = 0.01  # Less than this share of the labels is taken for their mistakes.
_RARE_MARK = 0.001  # Likewise, for each mark.

# A triple's subject, relation and object.
type PlacedFact = tuple[Span, str, Span]


@dataclass(frozen=True)
class NameRules:
    """The forms that names have in a run's training data.

    Args:
        max_characters: No name is longer: twice the longest label.
        whole_words: Names start and end at the edges of words.
        edge_marks: The quotes, brackets, dashes and the like that labels start or end with.
        inner_marks: The brackets that labels hold.
        nested_relations: The relations that a text states of two names that overlap, as in
            (X, location, "Austin, Texas") and (X, location, "Texas").
        nested_mentions: Labelled mentions overlap.
    """

    max_characters: int
    whole_words: bool
    edge_marks: str
    inner_marks: str
    nested_relations: list[str]
    nested_mentions: bool

    @classmethod
    def for_labels(cls, labels: Iterable[tuple[str, set[Span], set[PlacedFact]]]) -> Self:
        """The rules that the labels keep.

        Args:
            labels: Each text, with the places of its mentions and its triples.
        """
        names = []
        inside_words = 0
        nested_mentions = 0
        relation_counts: Counter[str] = Counter()
        twin_counts: Counter[str] = Counter()
        for text, mentions, facts in labels:
            names += [text[start:end] for start, end in mentions]
            inside_words += sum(_cuts_word(text, span) for span in mentions)
            nested_mentions += len(_overlapping_neighbours(mentions))
            relation_counts.update(relation for _, relation, _ in facts)
            twin_counts.update(_twin_relations(facts))
        edges = Counter(mark for name in names for mark in (name[:1], name[-1:]))
        characters = Counter("".join(names))
        least_marks = _RARE_MARK * len(names)
        nested = [
            name for name, count in twin_counts.items() if count > _RARE * relation_counts[name]
        ]
        return cls(
            max_characters=max(_LEAST_LIMIT, 2 * max(map(len, names), default=0)),
            whole_words=inside_words <= _RARE * len(names),
            edge_marks="".join(mark for mark in _STRAY_MARKS if edges[mark] > least_marks),
            inner_marks="".join(mark for mark in _BRACKETS if characters[mark] > least_marks),
            nested_relations=sorted(nested),
            nested_mentions=nested_mentions > _RARE * len(names),
        )

    def tidy(
        self, plain: Array, text: Array, start: Array, end: Array, ops: Operations
    ) -> tuple[Array, Array]:
        """Each name's new start and end. They are equal if no name is left, or it is too long.

        Args:
            plain: The texts, from `plain_texts`.
            text: The index of each name's text.
            start: Each name's offset in it.
            end: The offset after each name.
            ops: NumPy's operations, or TensorFlow's.
        """
        if self.whole_words:
            lead_in = ops.slices(plain, text, ops.maximum(start - _LONGEST_WORD, 0), start + 1)
            lead_out = ops.slices(plain, text, end - 1, end + _LONGEST_WORD)
            start = start - ops.maximum(ops.tail(lead_in, f"{_IN_WORD}+") - 1, 0)
            end = end + ops.maximum(ops.head(lead_out, f"{_IN_WORD}+") - 1, 0)

        stray = f"(?:{SPACE}|[{_class_without(_STRAY_MARKS, self.edge_marks)}])+"
        before_bracket = f"[^{_class_without(_BRACKETS, self.inner_marks)}]+"
        start = start + ops.head(ops.slices(plain, text, start, end), stray)
        end = start + ops.head(ops.slices(plain, text, start, end), before_bracket)
        end = end - ops.tail(ops.slices(plain, text, start, end), stray)
        return start, ops.where(end - start <= self.max_characters, end, start)


def _class_without(marks: str, allowed: str) -> str:
    """The inside of a character class. It holds the null character, so as never to be empty."""
    return "\\x00" + "".join(re.escape(mark) for mark in marks if mark not in allowed)


def _cuts_word(text: str, span: Span) -> bool:
    return any(_INSIDE_WORD.match(text, edge) for edge in span)


def _overlap(left: Span, right: Span) -> bool:
    return left[0] < right[1] and right[0] < left[1]


def _overlapping_neighbours(spans: set[Span]) -> list[Span]:
    ordered = sorted(spans)
    return [
        right for left, right in zip(ordered, ordered[1:], strict=False) if _overlap(left, right)
    ]


def _twin_relations(facts: set[PlacedFact]) -> list[str]:
    """The relation of each triple whose subject and object overlap those of an earlier one."""
    twins = []
    open_pairs: dict[str, Sequence[tuple[Span, Span]]] = defaultdict(list)
    for subject, relation, object_ in sorted(facts):
        earlier = [pair for pair in open_pairs[relation] if _overlap(pair[0], subject)]
        if any(_overlap(pair[1], object_) for pair in earlier):
            twins.append(relation)
        open_pairs[relation] = [*earlier, (subject, object_)]
    return twins
