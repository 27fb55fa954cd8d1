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
        best[subject.span, object_.span, triple.relation] = replace(
            triple, subject=subject, object=object_
        )
    return [best[key] for key in sorted(best)]


def without_closing_stop(record: Record, label: Triple) -> Triple:
    """The label without a period that shares the text's last token.

    A model that learned it would also end names with a period in ordinary text, and
    `in_whole_tokens` puts it back.
    """

    def trimmed(entity: Entity) -> Entity:
        if (
            record.is_tokenized
            and entity.end == len(record.text)
            and _WORD_WITH_STOP.search(entity.text)
        ):
            return replace(entity, text=entity.text[:-1], end=len(record.text) - 1)
        return entity

    return replace(label, subject=trimmed(label.subject), object=trimmed(label.object))


def _widened(text: str, entity: Entity) -> Entity:
    start, end = entity.span
    start = text.rfind(" ", 0, start) + 1
    space = text.find(" ", end)
    end = len(text) if space < 0 else space
    return replace(entity, text=text[start:end], start=start, end=end)
