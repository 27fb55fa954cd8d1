"""Variations on the labelled windows.

With them, a model learns to read the text and not only to recall its names.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from triplekit.models import TokenTriple
from triplekit.records import Span
from triplekit.text.examples import Example
from triplekit.text.windows import SPECIAL_TOKENS

Name = tuple[int, ...]  # An entity's token ids.
# The relation, whether the entity is its subject, and the entity's type.
Role = tuple[int, bool, int | None]

_MOST_READINGS = 4  # Of one window in an epoch.


def rare_copies(examples: Sequence[Example], share: float) -> list[Example]:
    """Repeats of the windows that have a rare relation.

    Args:
        examples: The training windows.
        share: A relation is rare if it is in well under this share of the windows, and in well
            under the average for a relation.
    """
    counts = Counter(
        relation
        for example in examples
        for relation in {triple.relation for triple in example.triples}
    )
    enough = min(share * len(examples), counts.total() / len(counts))
    copies = []
    for example in examples:
        rarest = min((counts[triple.relation] for triple in example.triples), default=math.inf)
        copies += [example] * (min(_MOST_READINGS, round(math.sqrt(enough / rarest))) - 1)
    return copies


def paired_up(
    lengths: Sequence[int], share: float, rng: np.random.Generator
) -> list[tuple[int, ...]]:
    """Every index once, alone or in a pair. No pair is longer than the longest window.

    Args:
        lengths: Each window's length, with its special tokens.
        share: The largest share of the indices to put in pairs.
        rng: Chooses the pairs.
    """
    order, longest = rng.permutation(len(lengths)).tolist(), max(lengths)
    count = int(share * len(order)) // 2
    groups: list[tuple[int, ...]] = [(index,) for index in order[2 * count :]]
    for left, right in zip(order[:count], order[count : 2 * count], strict=True):
        fits = lengths[left] + lengths[right] - SPECIAL_TOKENS <= longest
        groups += [(left, right)] if fits else [(left,), (right,)]
    return groups


def joined(left: Example, right: Example) -> Example:
    """One window with both texts, and so with entities that have nothing to do with each other."""
    shift = len(left.token_ids) - SPECIAL_TOKENS
    token_ids = [*left.token_ids[:-1], *right.token_ids[1:]]
    right = _relabelled(right, token_ids, lambda first, last: (first + shift, last + shift))
    return replace(
        left,
        token_ids=token_ids,
        triples=left.triples + right.triples,
        entities=left.entities + right.entities,
        ends_with_period=right.ends_with_period,
    )


def without_period(example: Example) -> Example:
    """The window as a list item or a heading would have it, unless a name ends with its period."""
    period = len(example.token_ids) - SPECIAL_TOKENS
    if not example.ends_with_period or any(last == period for _, last, _ in example.entities):
        return example
    token_ids = [*example.token_ids[:period], example.token_ids[-1]]
    return replace(example, token_ids=token_ids, ends_with_period=False)


class EntitySwapper:
    """Gives entities' places to others that have the same role somewhere in the data.

    Args:
        examples: The windows that supply the other entities.
        share: The share of the entities to try to replace.
    """

    def __init__(self, examples: Sequence[Example], share: float) -> None:
        fillers: dict[Role, dict[Name, None]] = defaultdict(dict)
        for example in examples:
            for span, role in _roles(example):
                fillers[role][_name(example, span)] = None
        self._fillers, self._share = {role: list(names) for role, names in fillers.items()}, share

    def __call__(self, example: Example, max_length: int, rng: np.random.Generator) -> Example:
        roles: dict[Name, list[Role]] = defaultdict(list)
        for span, role in _roles(example):
            roles[_name(example, span)].append(role)
        for name, own in roles.items():
            if rng.random() < self._share:
                fillers = self._fillers[own[rng.integers(len(own))]]
                other = fillers[rng.integers(len(fillers))]
                is_new = all(other != _name(example, span) for span, _ in _roles(example))
                if (
                    is_new
                    and len((renamed := _renamed(example, name, other)).token_ids) <= max_length
                ):
                    example = renamed
        return example


def _renamed(example: Example, name: Name, other: Name) -> Example:
    """Every mention of `name` becomes `other`.

    Nothing changes if one of them shares tokens with another entity.
    """
    token_ids, size = list(example.token_ids), len(name)
    starts = [
        start
        for start in range(1, len(token_ids) - size)
        if tuple(token_ids[start : start + size]) == name
    ]
    mentions = {(start, start + size - 1) for start in starts}
    spans = mentions | {span for span, _ in _roles(example)}
    spans |= {(first, last) for first, last, _ in example.entities}
    if any(
        span != own and span[0] <= own[1] and own[0] <= span[1]
        for span in spans
        for own in mentions
    ):
        return example
    for start in reversed(starts):
        token_ids[start : start + size] = other

    def moved(first: int, last: int) -> Span:
        before, through = (
            sum(start < first for start in starts),
            sum(start <= last for start in starts),
        )
        return first + before * (len(other) - size), last + through * (len(other) - size)

    return _relabelled(example, token_ids, moved)


def _relabelled(
    example: Example, token_ids: list[int], moved: Callable[[int, int], Span]
) -> Example:
    return replace(
        example,
        token_ids=token_ids,
        triples=[
            TokenTriple(*moved(*triple[:2]), *moved(*triple[2:4]), triple.relation)
            for triple in example.triples
        ],
        entities=[(*moved(first, last), type_) for first, last, type_ in example.entities],
    )


def _roles(example: Example) -> list[tuple[Span, Role]]:
    types = {(first, last): type_ for first, last, type_ in example.entities}
    return [
        (span, (triple.relation, is_subject, types.get(span)))
        for triple in example.triples
        for span, is_subject in ((triple[:2], True), (triple[2:4], False))
    ]


def _name(example: Example, span: Span) -> Name:
    return tuple(example.token_ids[span[0] : span[1] + 1])
