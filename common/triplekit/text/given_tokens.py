"""Texts that come as tokens joined by spaces. An entity in them is a run of whole tokens.

A backbone reads "Rome." and "Rome ." alike, so it cannot learn where the data's own tokens end.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

from triplekit.records import Entity, Record, Triple

_WORD_WITH_STOP = re.compile(r"(^| )[^ .]+\.$")


def in_whole_tokens(record: Record, predicted: Iterable[Triple]) -> list[Triple]:
    """Widens the entities if the record is tokenized. Of equal triples, the likeliest stays."""
    if not record.is_tokenized:
        return list(predicted)
    best: dict[tuple, Triple] = {}
    for triple in sorted(predicted, key=lambda triple: triple.score or 0):
        subject = _widened(record.text, triple.subject)
        object_ = _widened(record.text, triple.object)
        key = (subject.span, object_.span, triple.relation)
        best[key] = replace(triple, subject=subject, object=object_)
    return [best[key] for key in sorted(best)]


def mentions_in_whole_tokens(record: Record, predicted: Iterable[Entity]) -> list[Entity]:
    """`in_whole_tokens`, for mentions."""
    if not record.is_tokenized:
        return list(predicted)
    return list(dict.fromkeys(_widened(record.text, entity) for entity in predicted))


def without_closing_stop(record: Record, label: Entity) -> Entity:
    """The label without a period that shares the text's last token.

    A model that learned it would also end names with a period in ordinary text, and
    `in_whole_tokens` puts it back.
    """
    ends_text = record.is_tokenized and label.end == len(record.text)
    if ends_text and _WORD_WITH_STOP.search(label.text):
        return replace(label, text=label.text[:-1], end=len(record.text) - 1)
    return label


def _widened(text: str, entity: Entity) -> Entity:
    start, end = entity.span
    start = text.rfind(" ", 0, start) + 1
    space = text.find(" ", end)
    end = len(text) if space < 0 else space
    return replace(entity, text=text[start:end], start=start, end=end)
