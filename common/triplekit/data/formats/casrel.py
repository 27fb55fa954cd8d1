"""CasRel, as TDEER and OneRel use it: {"text", "triple_list": [[subject, relation, object]]}."""

from collections.abc import Iterator
from typing import Any

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats.base import JsonFormat, marks, without_none
from triplekit.data.labels import Label
from triplekit.data.spans import Mention
from triplekit.records import Record


def as_label(triple: Any, key: str) -> Label:
    if not isinstance(triple, list) or len(triple) != 3:
        raise fields.wrong(key, "a list of [subject, relation, object]", [triple])
    subject, relation, object_ = map(
        fields.as_name, triple, ("subject", "relation", "object"), strict=True
    )
    return Label(Mention(subject), relation, Mention(object_))


def _labels(item: Json) -> Iterator[Label]:
    return (as_label(triple, "triple_list") for triple in fields.sequence(item, "triple_list"))


def to_json(record: Record) -> Json:
    triples = [
        [triple.subject.text, triple.relation, triple.object.text] for triple in record.triples
    ]
    return without_none(id=record.id, text=record.text, **marks(record), triple_list=triples)


FORMAT = JsonFormat("CasRel", lambda item: "triple_list" in item, _labels)
