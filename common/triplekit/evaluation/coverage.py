"""Warnings about relations that will not behave as their labels suggest."""

import logging
import re

from triplekit.records import Record

logger = logging.getLogger(__name__)

_NO_RELATION = re.compile(r"no[-_ ]?rel(ation)?|none|n/?a", re.IGNORECASE)


def warn_of_unknown_relations(name: str, records: list[Record], known: set[str]) -> None:
    unknown = [
        triple.relation
        for record in records
        for triple in record.triples
        if triple.relation not in known
    ]
    if unknown:
        names = sorted(set(unknown))
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
        logger.warning(
            "%d %s triples count as missed: training has no relation %s.",
            len(unknown),
            name,
            listed,
        )


def warn_of_negative_labels(relations: set[str]) -> None:
    for name in sorted(filter(_NO_RELATION.fullmatch, relations)):
        logger.warning(
            "%r is learned and extracted like any relation. If it means no relation, remove it.",
            name,
        )
