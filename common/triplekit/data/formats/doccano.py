"""doccano's JSONL(relation): "entities" with offsets, and "relations" between their ids.

Its editor counts UTF-16 units, so that an emoji is two.
"""

from collections.abc import Iterator
from typing import Any

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats.base import JsonFormat, marks, number_entities, without_none
from triplekit.data.labels import Label, MentionsById
from triplekit.data.spans import UNTYPED, Mention, utf16_counting
from triplekit.records import Record

_ENTITY_KEYS = ("id", "start_offset", "end_offset", "label")


def _annotations(item: Json) -> Json:
    """Older versions keep both lists under "label", and the text under "data"."""
    if isinstance(item.get("label"), dict) and "relations" not in item:
        return item["label"]
    return item


def _text(item: Json) -> str:
    return fields.string(item, "data" if "text" not in item and "data" in item else "text")


def _labels(item: Json) -> Iterator[Label | Mention]:
    annotations = _annotations(item)
    mentions = MentionsById()
    for entity in map(_as_object, fields.sequence(annotations, "entities")):
        mention = Mention(
            quote=fields.optional_name(entity, "text"),
            start=fields.offset(entity, "start_offset"),
            end=fields.offset(entity, "end_offset"),
            type=fields.optional_name(entity, "label"),
            counts_utf16=True,
        )
        mentions.add(fields.optional_name(entity, "id"), mention)
    yield from mentions.listed
    for relation in fields.objects(annotations, "relations"):
        subject = mentions[fields.name(relation, "from_id")]
        object_ = mentions[fields.name(relation, "to_id")]
        name = fields.optional_name(relation, "type")
        yield Label(subject, name, object_, fields.score(relation))


def _as_object(entity: Any) -> Json:
    # [id, start, end, label], or the same without an id.
    if isinstance(entity, list) and len(entity) in (3, 4):
        return dict(zip(_ENTITY_KEYS[-len(entity) :], entity, strict=True))
    if not isinstance(entity, dict):
        raise fields.wrong("entities", "a list of objects", [entity])
    return entity


def to_json(record: Record) -> Json:
    """Every entity must have offsets."""
    numbers = number_entities(record)
    count = utf16_counting(record.text)
    entities = [
        {
            "id": number,
            "start_offset": count(entity.span[0]),
            "end_offset": count(entity.span[1]),
            "label": entity.type or UNTYPED,
            "text": entity.text,
        }
        for entity, number in numbers.items()
    ]
    relations = [
        without_none(
            id=number,
            from_id=numbers[triple.subject],
            to_id=numbers[triple.object],
            type=triple.relation,
            score=triple.score,
        )
        for number, triple in enumerate(record.triples)
    ]
    return without_none(
        id=record.id, text=record.text, **marks(record), entities=entities, relations=relations
    )


FORMAT = JsonFormat("doccano", lambda item: "relations" in _annotations(item), _labels, _text)
