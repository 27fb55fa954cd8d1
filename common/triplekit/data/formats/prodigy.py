"""Prodigy's relations interface: "relations" from a "head_span" to a "child_span", and an "answer"."""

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


def _labels(item: Json) -> Iterator[Label]:
    spans = {_offsets(span): span for span in fields.objects(item, "spans")}
    tokens = dict(enumerate(fields.objects(item, "tokens")))

    def mention(relation: Json, role: str) -> Mention:
        # Without a span, a relation joins single tokens, given by their numbers.
        number = fields.offset(relation, role)
        span = fields.mapping(relation, f"{role}_span") or tokens.get(
            -1 if number is None else number
        )
        if not span:
            return UNKNOWN_ENTITY
        span = {
            **span,
            **spans.get(_offsets(span), {}),
            **({"label": span["label"]} if span.get("label") else {}),
        }
        return Mention(
            fields.optional_name(span, "text"), *_offsets(span), fields.optional_name(span, "label")
        )

    for relation in fields.objects(item, "relations"):
        yield Label(
            mention(relation, "head"),
            fields.optional_name(relation, "label"),
            mention(relation, "child"),
        )


def _offsets(span: Json) -> tuple[int | None, int | None]:
    return fields.offset(span, "start"), fields.offset(span, "end")


FORMAT = JsonFormat(
    "Prodigy", _matches, _labels, left_out=lambda item: _ANSWERS.get(str(item.get("answer")))
)
