"""What `Extractor.extract` returns.

Results are plain lists to a program, and highlighted text in a notebook.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from triplekit.errors import InputError
from triplekit.integrations import conversions
from triplekit.records import Entity, Record, Triple

if TYPE_CHECKING:
    import networkx
    import pandas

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

    def to_pandas(self) -> pandas.DataFrame:
        """As `Results.to_pandas`."""
        return Results([self]).to_pandas()

    def to_networkx(self, **options: Any) -> networkx.MultiDiGraph:
        """As `Results.to_networkx`."""
        return Results([self]).to_networkx(**options)

    def _repr_html_(self) -> str:
        return self.to_record()._repr_html_()


class Results(list[Triples]):
    """The triples of each text."""

    def to_pandas(self, ids: Iterable[Any] | None = None) -> pandas.DataFrame:
        """A table with one row for each triple, with its score and its sentence.

        Args:
            ids: One for each text, such as a DataFrame's index. The default counts from 0.
        """
        records = [triples.to_record() for triples in self]
        return conversions.to_pandas(records, self._checked_ids(ids))

    def to_networkx(
        self, ids: Iterable[Any] | None = None, **options: Any
    ) -> networkx.MultiDiGraph:
        """The graph that `triplekit.graph` would merge from these triples.

        Args:
            ids: One for each text, to name it in the edges' evidence. The default counts from 0.
            **options: Those of `triplekit.graph`, such as `min_score`.
        """
        names = map(str, self._checked_ids(ids))
        records = list(map(Triples.to_record, self, names, strict=True))
        return conversions.to_networkx(records, **options)

    def _checked_ids(self, ids: Iterable[Any] | None) -> list[Any]:
        ids = list(range(len(self)) if ids is None else ids)
        if len(ids) != len(self):
            raise InputError(f"There are {len(ids):,} ids for {len(self):,} texts. Give one each.")
        return ids

    def _repr_html_(self) -> str:
        shown = "".join(each._repr_html_() for each in self[:_SHOWN])
        if len(self) <= _SHOWN:
            return shown
        return f"{shown}<p>The first {_SHOWN} of {len(self):,} texts.</p>"
