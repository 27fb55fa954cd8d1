"""SpERT: "tokens", entities as token ranges, and relations between entity numbers. Tokens are joined by spaces."""

from collections.abc import Iterator
from itertools import accumulate

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats.base import JsonFormat
from triplekit.data.labels import UNKNOWN_ENTITY, Label
from triplekit.data.spans import Mention


def _matches(item: Json) -> bool:
    tokens = item.get("tokens")
    if not isinstance(tokens, list) or any(
        isinstance(token, dict) for token in tokens
    ):  # Those are Prodigy's.
        return False
    return "text" not in item or (
        "entities" in item and "start_offset" not in str(item["entities"])
    )


def _tokens(item: Json) -> list[str]:
    return [fields.as_name(token, "tokens") for token in item["tokens"]]


def _labels(item: Json) -> Iterator[Label]:
    if "relations" not in item:
        raise fields.wrong("relations", "a list", None)
    tokens = _tokens(item)
    starts = [0, *accumulate(len(token) + 1 for token in tokens)]
    mentions: dict[int | None, Mention] = {}
    for number, entity in enumerate(fields.objects(item, "entities")):
        first, end = fields.offset(entity, "start"), fields.offset(entity, "end")
        if first is None or end is None or not 0 <= first < end <= len(tokens):
            mentions[number] = Mention(
                problem="an entity's token range is empty or lies outside the text"
            )
        else:
            quote = " ".join(tokens[first:end])
            mentions[number] = Mention(
                quote, starts[first], type=fields.optional_name(entity, "type")
            )
    for relation in fields.objects(item, "relations"):
        head, tail = (
            mentions.get(fields.offset(relation, key), UNKNOWN_ENTITY) for key in ("head", "tail")
        )
        yield Label(head, fields.name(relation, "type"), tail, fields.score(relation))


FORMAT = JsonFormat(
    "SpERT",
    _matches,
    _labels,
    text=lambda item: " ".join(_tokens(item)),
    id=lambda item: item.get("id", item.get("orig_id")),
    is_tokenized=lambda item: True,
)
