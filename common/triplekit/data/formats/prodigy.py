"""Prodigy: "spans", "relations" from a "head_span" to a "child_span", and an "answer"."""

from collections.abc import Iterator

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats.base import JsonFormat
from triplekit.data.labels import UNKNOWN_ENTITY, Label
from triplekit.data.spans import Mention

_ANSWERS = {
    "reject": "the annotator rejected the example",
    "ignore": "the annotator ignored the example",
}


def _matches(item: Json) -> bool:
    if "_task_hash" in item or "_input_hash" in item:
        return True
    return (
        "entities" not in item
        and "relations" in item
        and ("spans" in item or "head_span" in str(item["relations"]))
    )


def _labels(item: Json) -> Iterator[Label | Mention]:
    spans = {_offsets(span): span for span in fields.objects(item, "spans")}
    tokens: dict[int | None, Json] = dict(enumerate(fields.objects(item, "tokens")))

    def mention(relation: Json, role: str) -> Mention:
        # Without a span, a relation joins single tokens, given by their numbers.
        span = fields.mapping(relation, f"{role}_span") or tokens.get(fields.offset(relation, role))
        if not span:
            return UNKNOWN_ENTITY
        merged = span | spans.get(_offsets(span), {})
        return _mention(merged | {"label": span.get("label") or merged.get("label")})

    yield from map(_mention, fields.objects(item, "spans"))
    for relation in fields.objects(item, "relations"):
        name = fields.optional_name(relation, "label")
        yield Label(mention(relation, "head"), name, mention(relation, "child"))


def _mention(span: Json) -> Mention:
    quote = fields.optional_name(span, "text")
    return Mention(quote, *_offsets(span), fields.optional_name(span, "label"))


def _offsets(span: Json) -> tuple[int | None, int | None]:
    return fields.offset(span, "start"), fields.offset(span, "end")


FORMAT = JsonFormat(
    "Prodigy", _matches, _labels, left_out=lambda item: _ANSWERS.get(str(item.get("answer")))
)
