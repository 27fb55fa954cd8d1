"""The best score that a model's tagging can reach: that of perfect predictions."""

from collections.abc import Callable, Iterable, Sequence

from triplekit.evaluation.matching import Score, score
from triplekit.models import TokenTriple
from triplekit.records import Entity, Record, Triple
from triplekit.text.examples import Example, ExampleSet
from triplekit.text.given_tokens import in_whole_tokens


def ceiling(
    records: Sequence[Record], data: ExampleSet, decode: Callable[[Example], Iterable[TokenTriple]]
) -> Score:
    """`decode` gives the triples that come back from an example's own targets."""
    predicted: list[list[Triple]] = [[] for _ in records]
    read_windows = [set(data.schema.windowing.split(tokens)) for tokens in data.tokens]
    for example in data.examples:
        window = example.window
        tokens = data.tokens[example.record]
        # Any other window was added for a label that prediction cannot reach.
        if window not in read_windows[example.record]:
            continue
        for triple in decode(example):
            if spans := window.characters(tokens, triple[:4]):
                subject, object_ = (
                    Entity(tokens.text[start:end], start, end) for start, end in spans
                )
                predicted[example.record].append(
                    Triple(subject, data.schema.relations[triple.relation], object_)
                )
    return score(records, list(map(in_whole_tokens, records, predicted, strict=True)))
