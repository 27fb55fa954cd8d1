"""TPLinker: "relation_list" with character spans, and the entities' types in "entity_list"."""

from collections.abc import Iterator

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats.base import JsonFormat
from triplekit.data.labels import Label
from triplekit.data.spans import Mention


def _labels(item: Json) -> Iterator[Label | Mention]:
    types: dict[object, str | None] = {}  # By span, or by name where there is none.
    for entity in fields.objects(item, "entity_list"):
        name = fields.name(entity, "text")
        span = fields.span(entity, "char_span")
        type_ = types[name if None in span else span] = fields.optional_name(entity, "type")
        yield Mention(name, *span, type_)

    def mention(name: str, span: tuple[int | None, int | None]) -> Mention:
        return Mention(name, *span, types.get(name if None in span else span))

    for relation in fields.objects(item, "relation_list"):
        subject = mention(fields.name(relation, "subject"), fields.span(relation, "subj_char_span"))
        object_ = mention(fields.name(relation, "object"), fields.span(relation, "obj_char_span"))
        yield Label(subject, fields.name(relation, "predicate"), object_)


FORMAT = JsonFormat("TPLinker", lambda item: "relation_list" in item, _labels)
