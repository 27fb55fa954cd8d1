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
    assigns=["doc._.triples", "doc._.triple_rows", "doc.spans"],
)
def make_component(
    nlp: Language, name: str, run: str, precision: str, threshold: float | None
) -> TriplekitComponent:
    return TriplekitComponent(run, precision, threshold)


def _annotate(doc: Doc, facts: Facts) -> None:
    doc._.triple_rows = facts.rows
    doc.spans[SPANS_KEY] = [_span(doc, *entity.span, entity.type) for entity in facts.entities]


def _triples_of(doc: Doc) -> list[SpanTriple]:
    """Made on each use, since spaCy can save rows with a `Doc`, and cannot save spans in them."""
    triples = []
    for row in doc._.triple_rows:
        subject = _span(doc, row["subject_start"], row["subject_end"], row["subject_type"])
        object_ = _span(doc, row["object_start"], row["object_end"], row["object_type"])
        start = row["sentence_start"]
        evidence = _span(doc, start, start + len(row["sentence"]))
        triples.append(SpanTriple(subject, row["relation"], object_, row["score"], evidence))
    return triples


def _span(doc: Doc, start: int, end: int, label: str | None = None) -> Span:
    return doc.char_span(start, end, label or "", alignment_mode="expand")


Doc.set_extension("triple_rows", default=(), force=True)
Doc.set_extension("triples", getter=_triples_of, force=True)
