"""TPLinker: "relation_list" with character spans, and the entities' types in "entity_list"."""

from collections.abc import Iterator

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats.base import JsonFormat
from triplekit.data.labels import Label
from triplekit.data.spans import Mention


def _labels(item: Json) -> Iterator[Label]:
    types = {
        (fields.name(entity, "text"), *_span(entity, "char_span")): fields.optional_name(
            entity, "type"
        )
        for entity in fields.objects(item, "entity_list")
    }
    for relation in fields.objects(item, "relation_list"):
        subject = (fields.name(relation, "subject"), *_span(relation, "subj_char_span"))
        object_ = (fields.name(relation, "object"), *_span(relation, "obj_char_span"))
        predicate = fields.name(relation, "predicate")
        yield Label(
            Mention(*subject, types.get(subject)), predicate, Mention(*object_, types.get(object_))
        )


def _span(item: Json, key: str) -> tuple[int | None, int | None]:
    span = fields.sequence(item, key) or [None, None]
    if len(span) != 2:
        raise fields.wrong(key, "[start, end]", span)
    return fields.as_offset(span[0], key), fields.as_offset(span[1], key)


FORMAT = JsonFormat("TPLinker", lambda item: "relation_list" in item, _labels)
