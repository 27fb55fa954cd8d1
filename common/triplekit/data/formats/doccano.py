"""doccano's JSONL(relation): "entities" with offsets, and "relations" between their ids.

Its editor counts UTF-16 units, so that an emoji is two.
"""

from collections.abc import Iterator
from typing import Any

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats.base import JsonFormat, number_entities, without_none
from triplekit.data.labels import UNKNOWN_ENTITY, Label, register
from triplekit.data.spans import UNTYPED, Mention, utf16_counting
from triplekit.records import Record

_ENTITY_KEYS = ("id", "start_offset", "end_offset", "label")


def _annotations(item: Json) -> Json:
    """Older versions keep both lists under "label", and the text under "data"."""
    return (
        item["label"] if isinstance(item.get("label"), dict) and "relations" not in item else item
    )


def _text(item: Json) -> str:
    return fields.string(item, "data" if "text" not in item and "data" in item else "text")


def _labels(item: Json) -> Iterator[Label]:
    annotations = _annotations(item)
    mentions: dict[str | None, Mention] = {}
    for entity in map(_as_object, fields.sequence(annotations, "entities")):
        start, end = fields.offset(entity, "start_offset"), fields.offset(entity, "end_offset")
        quote, type_ = fields.optional_name(entity, "text"), fields.optional_name(entity, "label")
        mention = Mention(quote, start, end, type_, counts_utf16=True)
        register(mentions, fields.optional_name(entity, "id"), mention)
    for relation in fields.objects(annotations, "relations"):
        subject, object_ = (
            mentions.get(fields.name(relation, key), UNKNOWN_ENTITY) for key in ("from_id", "to_id")
        )
        yield Label(
            subject, fields.optional_name(relation, "type"), object_, fields.score(relation)
        )


def _as_object(entity: Any) -> Json:
    if isinstance(entity, list) and len(entity) in (
        3,
        4,
    ):  # [id, start, end, label], or the same without an id.
        return dict(zip(_ENTITY_KEYS[-len(entity) :], entity, strict=True))
    if not isinstance(entity, dict):
        raise fields.wrong("entities", "a list of objects", [entity])
    return entity


def to_json(record: Record) -> Json:
    numbers, count = number_entities(record), utf16_counting(record.text)
    entities = [
        {
            "id": number,
            "start_offset": count(e.start),
            "end_offset": count(e.end),
            "label": e.type or UNTYPED,
            "text": e.text,
        }
        for e, number in numbers.items()
        if e.start is not None and e.end is not None
    ]
    relations = [
        without_none(
            id=number,
            from_id=numbers[t.subject],
            to_id=numbers[t.object],
            type=t.relation,
            score=t.score,
        )
        for number, t in enumerate(record.triples)
    ]
    return without_none(id=record.id, text=record.text, entities=entities, relations=relations)


FORMAT = JsonFormat("doccano", lambda item: "relations" in _annotations(item), _labels, _text)
