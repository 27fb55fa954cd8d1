"""Our own records: {"text", "triples": [{"subject", "relation", "object"}]}."""

from collections.abc import Iterator

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats import casrel
from triplekit.data.formats.base import JsonFormat
from triplekit.data.labels import Label
from triplekit.data.spans import Mention


def _labels(item: Json) -> Iterator[Label]:
    for triple in fields.sequence(item, "triples"):
        if isinstance(triple, dict):
            relation = fields.name(triple, "relation")
            yield Label(
                _mention(triple, "subject"),
                relation,
                _mention(triple, "object"),
                fields.score(triple),
            )
        else:
            yield casrel.as_label(triple, "triples")


def _mention(triple: Json, role: str) -> Mention:
    entity = triple.get(role)
    if not isinstance(entity, dict):
        return Mention(fields.name(triple, role))
    start, end = fields.offset(entity, "start"), fields.offset(entity, "end")
    quote = (
        fields.name(entity, "text")
        if start is None or end is None
        else fields.optional_name(entity, "text")
    )
    return Mention(quote, start, end, fields.optional_name(entity, "type"))


def is_tokenized(item: Json) -> bool:
    return item.get("tokenized") is True


FORMAT = JsonFormat(
    "triplekit records", lambda item: "triples" in item, _labels, is_tokenized=is_tokenized
)
