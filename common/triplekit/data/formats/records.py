"""Our own records: {"text", "triples": [{"subject", "relation", "object"}], "entities"}."""

import reprlib
from collections.abc import Iterator
from typing import Any

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats import casrel
from triplekit.data.formats.base import JsonFormat
from triplekit.data.labels import Label
from triplekit.data.sources import BrokenRecord
from triplekit.data.spans import Mention


def triples(item: Json) -> Iterator[Label]:
    """A record's triples as they are stated, before they are looked for in its text."""
    for triple in fields.sequence(item, "triples"):
        if not isinstance(triple, dict):
            yield casrel.as_label(triple, "triples")
            continue
        relation = fields.name(triple, "relation")
        subject = _mention(triple.get("subject"), "subject")
        object_ = _mention(triple.get("object"), "object")
        yield Label(subject, relation, object_, fields.score(triple))


def _labels(item: Json) -> Iterator[Label | Mention]:
    yield from triples(item)
    for entity in fields.sequence(item, "entities"):
        try:
            yield _mention(entity, "entities")
        except BrokenRecord:  # Other tools use this key too, and the triples do not depend on it.
            yield Mention(reprlib.repr(entity), problem="an entity lacks the form of a subject")


def _mention(entity: Any, role: str) -> Mention:
    if not isinstance(entity, dict):
        return Mention(fields.as_name(entity, role))
    start = fields.offset(entity, "start")
    end = fields.offset(entity, "end")
    quote = fields.optional_name(entity, "text")
    if quote is None and (start is None or end is None):
        raise fields.wrong("text", f"the name of the {role}", None)
    type_ = fields.optional_name(entity, "type")
    return Mention(quote, start, end, type_, fields.as_id(entity.get("id")))


FORMAT = JsonFormat("triplekit records", lambda item: "triples" in item, _labels)
