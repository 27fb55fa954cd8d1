"""What a JSON format has to say about a record, and what the writers of annotation tools' formats share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.labels import Label
from triplekit.records import Entity, Record


@dataclass(frozen=True)
class JsonFormat:
    """All but `labels` must work on a record whose labels are broken, since prediction ignores labels.

    `left_out` gives the reason why a record is no example at all, which differs from having no triple.
    """

    name: str
    matches: Callable[[Json], bool]
    labels: Callable[[Json], Iterable[Label]]
    text: Callable[[Json], str] = lambda item: fields.string(item, "text")
    id: Callable[[Json], Any] = lambda item: item.get("id")
    left_out: Callable[[Json], str | None] = lambda item: None
    is_tokenized: Callable[[Json], bool] = lambda item: False


def number_entities(record: Record) -> dict[Entity, int]:
    """The record's distinct entities in reading order, each with its number."""
    entities = dict.fromkeys(
        entity for triple in record.triples for entity in (triple.subject, triple.object)
    )
    return {
        entity: number
        for number, entity in enumerate(sorted(entities, key=lambda e: (e.start, e.end)))
    }


def without_none(**values: Any) -> Json:
    return {key: value for key, value in values.items() if value is not None}
