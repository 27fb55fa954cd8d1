"""The spaCy component "triplekit".

spaCy imports this module whenever it makes a pipeline, so the model's code is imported later.
"""

import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from triplekit.inference import AUTO
from triplekit.integrations.extras import needing_extra

with needing_extra("spacy"):
    from spacy.language import Language
    from spacy.tokens import Doc, Span

if TYPE_CHECKING:
    from triplekit.integrations.facts import Facts

SPANS_KEY = "triplekit"


class SpanTriple(NamedTuple):
    """An item of `doc._.triples`. Its spans are widened to whole tokens of spaCy's."""

    subject: Span
    relation: str
    object: Span
    score: float
    evidence: Span


class TriplekitComponent:
    """Sets `doc._.triples` and `doc.spans["triplekit"]`, and leaves `doc.ents` as it is.

    Args:
        run: A run's folder or hf:// address.
        precision: "auto", "float32", "bfloat16" or "int8".
        threshold: The lowest score kept, in place of the one fitted on dev.
    """

    def __init__(self, run: str, precision: str = AUTO, threshold: float | None = None) -> None:
        from triplekit.inference.extractor import Extractor
        from triplekit.integrations.facts import FactFinder

        self._arguments = (run, precision, threshold)
        self._finder = FactFinder(Extractor.load(run, precision), threshold)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        for batch in itertools.batched(docs, batch_size, strict=False):
            found = self._finder.find(doc.text for doc in batch)
            for doc, facts in zip(batch, found, strict=True):
                _annotate(doc, facts)
                yield doc

    def __reduce__(self) -> tuple[Any, ...]:
        """Each process of `nlp.pipe(n_process=...)` opens the run again."""
        return type(self), self._arguments


@Language.factory(
    "triplekit",
    default_config={"precision": AUTO, "threshold": None},
    assigns=["doc._.triples", "doc._.triples_json", "doc.spans"],
)
def make_component(
    nlp: Language, name: str, run: str, precision: str, threshold: float | None
) -> TriplekitComponent:
    return TriplekitComponent(run, precision, threshold)


def _annotate(doc: Doc, facts: Facts) -> None:
    doc._.triples_json = [
        triple.to_json() | {"evidence": {"start": start, "end": end}}
        for triple, (start, end) in facts.statements
    ]
    mentions = facts.triples.to_record().mentions()
    doc.spans[SPANS_KEY] = [_span(doc, mention.to_json()) for mention in mentions]


def _triples_of(doc: Doc) -> list[SpanTriple]:
    """Made on each use, since spaCy can save plain values with a `Doc`, and not spans in them."""
    return [
        SpanTriple(
            subject=_span(doc, triple["subject"]),
            relation=triple["relation"],
            object=_span(doc, triple["object"]),
            score=triple["score"],
            evidence=_span(doc, triple["evidence"]),
        )
        for triple in doc._.triples_json
    ]


def _span(doc: Doc, piece: dict[str, Any]) -> Span:
    label = piece.get("type", "")
    return doc.char_span(piece["start"], piece["end"], label, alignment_mode="expand")


Doc.set_extension("triples_json", default=(), force=True)
Doc.set_extension("triples", getter=_triples_of, force=True)
