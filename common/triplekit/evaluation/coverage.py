"""Labels that a model cannot get right."""

import logging

from triplekit.records import Record

logger = logging.getLogger(__name__)


def warn_of_unknown_relations(name: str, records: list[Record], known: set[str]) -> None:
    unknown = [triple.relation for record in records for triple in record.triples if triple.relation not in known]
    if unknown:
        names = sorted(set(unknown))
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
        logger.warning("%d %s triples count as missed: training has no relation %s.", len(unknown), name, listed)
