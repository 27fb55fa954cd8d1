"""What `Extractor.extract` returns.

Results are plain lists to a program, and highlighted text in a notebook.
"""

from collections.abc import Iterable

from triplekit.records import Entity, Record, Triple

_SHOWN = 10


class Triples(list[Triple]):
    """One text's triples, in reading order.

    Args:
        triples: The triples.
        text: The text that their offsets refer to.
        entities: Every mention that was found, in a triple or not.
    """

    def __init__(
        self, triples: Iterable[Triple] = (), text: str = "", entities: Iterable[Entity] = ()
    ) -> None:
        super().__init__(triples)
        self.text = text
        self.entities = list(entities)

    def to_record(self, id: str | int | None = None) -> Record:
        """The text, its triples and its entities, as `predict` writes them."""
        return Record(self.text, tuple(self), id, entities=tuple(self.entities))

    def _repr_html_(self) -> str:
        return self.to_record()._repr_html_()


class Results(list[Triples]):
    """The triples of each text."""

    def _repr_html_(self) -> str:
        shown = "".join(each._repr_html_() for each in self[:_SHOWN])
        if len(self) <= _SHOWN:
            return shown
        return f"{shown}<p>The first {_SHOWN} of {len(self):,} texts.</p>"
