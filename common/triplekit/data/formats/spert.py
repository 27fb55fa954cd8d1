"""SpERT: "tokens", entities as token ranges, and relations between entity numbers."""

from collections.abc import Iterator

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats.base import JsonFormat, TokenText
from triplekit.data.labels import UNKNOWN_ENTITY, Label
from triplekit.data.spans import Mention


def _matches(item: Json) -> bool:
    tokens = item.get("tokens")
    # Tokens that are objects are Prodigy's.
    if not isinstance(tokens, list) or any(isinstance(token, dict) for token in tokens):
        return False
    has_ranges = "entities" in item and "start_offset" not in str(item["entities"])
    return has_ranges or "text" not in item


def _labels(item: Json) -> Iterator[Label | Mention]:
    if "relations" not in item:
        raise fields.wrong("relations", "a list", None)
    tokens = TokenText(item["tokens"], "tokens")
    mentions: dict[int | None, Mention] = {}
    for number, entity in enumerate(fields.objects(item, "entities")):
        first = fields.offset(entity, "start")
        stop = fields.offset(entity, "end")
        mentions[number] = tokens.mention(first, stop, fields.optional_name(entity, "type"))
    yield from mentions.values()
    for relation in fields.objects(item, "relations"):
        head = mentions.get(fields.offset(relation, "head"), UNKNOWN_ENTITY)
        tail = mentions.get(fields.offset(relation, "tail"), UNKNOWN_ENTITY)
        yield Label(head, fields.name(relation, "type"), tail, fields.score(relation))


FORMAT = JsonFormat(
    "SpERT",
    _matches,
    _labels,
    text=lambda item: TokenText(item["tokens"], "tokens").text,
    id=lambda item: fields.raw_id(item, "orig_id"),
    is_tokenized=lambda item: True,
)
