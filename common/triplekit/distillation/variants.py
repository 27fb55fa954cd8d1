"""New texts made from labelled ones.

They give a teacher something to say that the labels do not.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

from triplekit.records import Record
from triplekit.text.mentions import find_mentions


def swapped_texts(records: Sequence[Record], count: int, seed: int) -> Iterator[str]:
    """Texts in which one entity gives way to another with the same role in the same relation.

    Args:
        records: The labelled texts, which also supply the other entities.
        count: The most texts to make from each record.
        seed: Fixes the random choices.
    """
    fillers: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for record in records:
        for role, name in _roles(record):
            fillers[role][name] = None
    choices, rng = {role: list(names) for role, names in fillers.items()}, random.Random(seed)
    for record in records:
        roles = [(role, name) for role, name in _roles(record) if len(choices[role]) > 1]
        for role, name in rng.choices(roles, k=count) if roles else ():
            while (other := rng.choice(choices[role])) == name:
                pass
            yield _replaced(record.text, name, other)


def _roles(record: Record) -> Iterator[tuple[tuple[str, str], str]]:
    for triple in record.triples:
        yield (triple.relation, "subject"), triple.subject.text
        yield (triple.relation, "object"), triple.object.text


def _replaced(text: str, name: str, other: str) -> str:
    kept, done = [], 0
    for start, end in find_mentions(text, name):
        if start >= done:
            kept.append(text[done:start])
            done = end
    return other.join([*kept, text[done:]])
