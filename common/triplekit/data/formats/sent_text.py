"""The raw NYT lines of CoType and CopyRE: "sentText", "relationMentions" and "entityMentions"."""

from collections.abc import Iterator

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats.base import JsonFormat
from triplekit.data.labels import Label, note_if_no_relation
from triplekit.data.spans import Mention


def _labels(item: Json) -> Iterator[Label | Mention]:
    # An entity's "start" is its rank in the sentence, not an offset.
    types = {
        fields.name(entity, "text"): fields.optional_name(entity, "label")
        for entity in fields.objects(item, "entityMentions")
    }
    yield from (Mention(name, type=type_) for name, type_ in types.items())
    for mention in fields.objects(item, "relationMentions"):
        subject, relation, object_ = (
            fields.name(mention, key) for key in ("em1Text", "label", "em2Text")
        )
        yield Label(
            Mention(subject, type=types.get(subject)),
            relation,
            Mention(object_, type=types.get(object_)),
            note=note_if_no_relation(relation),
        )


FORMAT = JsonFormat(
    "sentText",
    lambda item: "sentText" in item,
    _labels,
    lambda item: fields.string(item, "sentText"),
)
