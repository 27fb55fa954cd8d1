"""PURE and DyGIE++: a document's "sentences", with "ner", "relations" and "clusters".

A span is its first and its last token, counted through the whole document.
"""

from collections.abc import Iterator
from typing import Any

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats.base import JsonFormat, TokenText
from triplekit.data.labels import Label
from triplekit.data.spans import Mention

type _TokenRange = tuple[int | None, int | None]


def _matches(item: Json) -> bool:
    match item.get("sentences"):
        case [list(), *_]:
            return "text" not in item or "ner" in item or "relations" in item
    return False


def _labels(item: Json) -> Iterator[Label | Mention]:
    tokens = TokenText.of_sentences(item, "sentences")
    ids = {
        _range(span, "clusters"): number
        for number, cluster in enumerate(fields.lists(item, "clusters"))
        for span in _rows(cluster, "clusters", ["first", "last"])
    }
    types: dict[_TokenRange, str] = {}
    for sentence in fields.lists(item, "ner"):
        for entity in _rows(sentence, "ner", ["first", "last", "type"]):
            span = _range(entity, "ner")
            type_ = fields.as_name(entity[2], "ner")
            types.setdefault(span, type_)
            yield tokens.mention(*span, type_, ids.get(span))

    def mention(span: _TokenRange) -> Mention:
        return tokens.mention(*span, types.get(span), ids.get(span))

    yield from (mention(span) for span in ids if span not in types)
    for sentence in fields.lists(item, "relations"):
        for row in _rows(sentence, "relations", ["first", "last", "first", "last", "relation"]):
            subject = mention(_range(row, "relations"))
            object_ = mention(_range(row[2:], "relations"))
            yield Label(subject, fields.as_name(row[4], "relations"), object_)


def _rows(rows: list[Any], key: str, parts: list[str]) -> list[list[Any]]:
    for row in rows:
        if not isinstance(row, list) or len(row) < len(parts):
            raise fields.wrong(key, f"lists of [{', '.join(parts)}]", [row])
    return rows


def _range(row: list[Any], key: str) -> _TokenRange:
    last = fields.as_offset(row[1], key)
    return fields.as_offset(row[0], key), None if last is None else last + 1


FORMAT = JsonFormat(
    "PURE",
    _matches,
    _labels,
    text=lambda item: TokenText.of_sentences(item, "sentences").text,
    id=lambda item: fields.raw_id(item, "doc_key"),
    is_tokenized=lambda item: True,
    is_partial=lambda item: "relations" not in item or fields.is_partial(item),
)
