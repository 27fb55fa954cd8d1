"""What `Extractor.extract` returns.

Results are plain lists to a program, and highlighted text in a notebook.
"""

from collections.abc import Iterable

from triplekit.records import Record, Triple

_SHOWN = 10


class Triples(list[Triple]):
    def __init__(self, triples: Iterable[Triple] = (), text: str = "") -> None:
        super().__init__(triples)
        self._text = text

    def _repr_html_(self) -> str:
        return Record(self._text, tuple(self))._repr_html_()


class Results(list[list[Triple]]):
    def _repr_html_(self) -> str:
        note = f"<p>The first {_SHOWN} of {len(self):,} texts.</p>" if len(self) > _SHOWN else ""
        return (
            "".join(each._repr_html_() for each in self[:_SHOWN] if isinstance(each, Triples))
            + note
        )
