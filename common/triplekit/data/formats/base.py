"""What a JSON format has to say about a record, and what the writers share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.labels import Label, RawRecord
from triplekit.data.spans import Mention
from triplekit.records import Entity, Record


@dataclass(frozen=True)
class JsonFormat:
    """Functions from a parsed item to the parts of a `RawRecord`.

    Prediction ignores labels, so `matches`, `text`, `id` and `is_tokenized` must work on an item
    whose labels are broken. `labels` yields the triples, and the entities if the format lists them.
    """

    name: str
    matches: Callable[[Json], bool]
    labels: Callable[[Json], Iterable[Label | Mention]]
    text: Callable[[Json], str] = lambda item: fields.string(item, "text")
    id: Callable[[Json], Any] = fields.raw_id
    is_tokenized: Callable[[Json], bool] = fields.is_tokenized
    is_partial: Callable[[Json], bool] = fields.is_partial
    left_out: Callable[[Json], str | None] = lambda item: None
    edited: Callable[[Json], str] = lambda item: ""

    def read(self, item: Json, place: str) -> RawRecord:
        text = self.text(item)
        labels = list(self.labels(item))
        return RawRecord(
            text=text,
            place=place,
            id=fields.as_id(self.id(item)),
            labels=[label for label in labels if isinstance(label, Label)],
            mentions=[label for label in labels if isinstance(label, Mention)],
            is_tokenized=self.is_tokenized(item),
            partial=self.is_partial(item),
            pages=fields.pages(item, text),
            provenance=fields.provenance(item),
            left_out=self.left_out(item),
            edited=self.edited(item),
        )


class TokenText:
    """A text that is given as tokens, which are joined by spaces."""

    def __init__(self, tokens: Sequence[Any], key: str) -> None:
        self._tokens = [fields.as_name(token, key) for token in tokens]
        self._starts = [0, *accumulate(len(token) + 1 for token in self._tokens)]
        self.text = " ".join(self._tokens)

    @classmethod
    def of_sentences(cls, item: Json, key: str) -> TokenText:
        return cls([token for sentence in fields.lists(item, key) for token in sentence], key)

    def mention(
        self, first: int | None, stop: int | None, type_: str | None, id: int | None = None
    ) -> Mention:
        """The tokens from `first` up to, but without, `stop`."""
        if first is None or stop is None or not 0 <= first < stop <= len(self._tokens):
            problem = "an entity's token range is empty or lies outside the text"
            return Mention(f"tokens {first}-{stop}", problem=problem)
        start = self._starts[first]
        end = self._starts[stop] - 1
        return Mention(self.text[start:end], start, end, type_, id)


def number_entities(record: Record) -> dict[Entity, int]:
    """The record's distinct entities in reading order, each with its number."""
    entities = sorted(record.mentions(), key=lambda entity: entity.span)
    return {entity: number for number, entity in enumerate(entities)}


def marks(record: Record) -> Json:
    """Our own keys, which other tools carry along or ignore."""
    return without_none(
        tokenized=record.is_tokenized or None,
        partial=record.partial or None,
        provenance=record.provenance,
    )


def without_none(**values: Any) -> Json:
    return {key: value for key, value in values.items() if value is not None}
