"""Texts and their triples. Offsets count Unicode code points, and an end is exclusive."""

from dataclasses import dataclass, field
from typing import Any

MAX_CHARACTERS = 100_000_000  # In one text or record.

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Entity:
    """A piece of a text. Labels may lack offsets; where there are offsets, they select `text`.

    Mentions of one record that share an `id` name the same thing.
    """

    text: str
    start: int | None = None
    end: int | None = None
    type: str | None = None
    id: str | int | None = None

    @property
    def span(self) -> tuple[int, int]:
        if self.start is None or self.end is None:
            raise ValueError(f"The entity {self.text!r} has no offsets.")
        return self.start, self.end

    def to_json(self) -> dict[str, Any]:
        return _present(text=self.text, start=self.start, end=self.end, type=self.type, id=self.id)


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
    """A text and its triples.

    Args:
        text: The text, exactly as it was given.
        triples: Its labelled or predicted triples.
        id: The user's name for the text.
        place: Where it was read, as in "train.jsonl, line 7", for messages.
        is_tokenized: The text is tokens joined by spaces, and its entities are whole tokens.
        entities: Every labelled mention, in a triple or not. Empty if the data lists none.
        partial: The text may hold triples that nobody labelled, so their absence is no evidence.
        pages: The offset at which each page starts, in a text that came from a paged document.
        provenance: Says that a model made the labels, which no person has checked, and which one.
    """

    text: str
    triples: tuple[Triple, ...] = ()
    id: str | int | None = None
    place: str = field(default="", compare=False)
    is_tokenized: bool = False
    entities: tuple[Entity, ...] = ()
    partial: bool = False
    pages: tuple[int, ...] = ()
    provenance: str | None = None

    def mentions(self) -> list[Entity]:
        """The distinct entities of `entities` and of the triples."""
        related = [entity for triple in self.triples for entity in (triple.subject, triple.object)]
        return list(dict.fromkeys([*self.entities, *related]))

    def to_json(self) -> dict[str, Any]:
        return _present(
            id=self.id,
            provenance=self.provenance,
            text=self.text,
            tokenized=self.is_tokenized or None,
            partial=self.partial or None,
            pages=list(self.pages) or None,
            entities=[entity.to_json() for entity in self.entities] or None,
            triples=[triple.to_json() for triple in self.triples],
        )

    def _repr_html_(self) -> str:
        """How a notebook shows a record."""
        from triplekit.drawing.view import render

        return render(self.text, self.triples, self.entities)


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
