"""DuIE's "spo_list". In 1.0 an object is a string; in 2.0 it has an "@value" and other slots."""

from collections.abc import Iterator

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats import casrel
from triplekit.data.formats.base import JsonFormat
from triplekit.data.labels import Label, Note
from triplekit.data.spans import Mention

_MAIN = "@value"
_SLOT: Note = ("repaired", "a further slot of a complex object became a triple of its own")


def _labels(item: Json) -> Iterator[Label]:
    for spo in fields.sequence(item, "spo_list"):
        if not isinstance(spo, dict):  # As many projects simplify it.
            yield casrel.as_label(spo, "spo_list")
            continue
        subject = Mention(
            fields.name(spo, "subject"), type=fields.optional_name(spo, "subject_type")
        )
        predicate = fields.name(spo, "predicate")
        types = _slots(spo, "object_type")
        for slot, value in _slots(spo, "object").items():
            object_ = Mention(
                fields.as_name(value, "object"), type=fields.optional_name(types, slot)
            )
            if slot == _MAIN:
                yield Label(subject, predicate, object_)
            else:
                yield Label(
                    subject, f"{predicate}_{fields.as_string(slot, 'object')}", object_, note=_SLOT
                )


def _slots(spo: Json, key: str) -> Json:
    value = spo.get(key)
    return value if isinstance(value, dict) and value else {_MAIN: value or None}


FORMAT = JsonFormat("DuIE", lambda item: "spo_list" in item, _labels)
