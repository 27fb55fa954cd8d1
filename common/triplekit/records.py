"""Texts and their triples. Offsets count Unicode code points, and an end is exclusive."""

from dataclasses import dataclass, field
from typing import Any

MAX_CHARACTERS = 100_000_000  # In one text or record.

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Entity:
    """A piece of a text. Labels may lack offsets; where there are offsets, they select `text`."""

    text: str
    start: int | None = None
    end: int | None = None
    type: str | None = None

    @property
    def span(self) -> tuple[int, int]:
        if self.start is None or self.end is None:
            raise ValueError(f"The entity {self.text!r} has no offsets.")
        return self.start, self.end

    def to_json(self) -> dict[str, Any]:
        return _present(text=self.text, start=self.start, end=self.end, type=self.type)


@dataclass(frozen=True, slots=True)
class Triple:
    """One fact. Predictions have a score from 0 to 1; labels have none."""

    subject: Entity
    relation: str
    object: Entity
    score: float | None = None

    def to_json(self) -> dict[str, Any]:
        return _present(
            subject=self.subject.to_json(),
            relation=self.relation,
            object=self.object.to_json(),
            score=self.score,
        )

    def __str__(self) -> str:
        return f"({self.subject.text}, {self.relation}, {self.object.text})"


@dataclass(frozen=True, slots=True)
class Record:
    """A text and its triples. `place` says where it was read, as in "train.jsonl, line 7", for messages.

    A text that `is_tokenized` is tokens joined by spaces, and its entities are whole tokens.
    """

    text: str
    triples: tuple[Triple, ...] = ()
    id: str | int | None = None
    place: str = field(default="", compare=False)
    is_tokenized: bool = False

    def to_json(self) -> dict[str, Any]:
        triples = [triple.to_json() for triple in self.triples]
        return _present(
            id=self.id, text=self.text, tokenized=self.is_tokenized or None, triples=triples
        )

    def _repr_html_(self) -> str:
        """How a notebook shows a record."""
        from triplekit.display import render

        return render(self.text, self.triples)


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
