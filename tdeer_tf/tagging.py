"""Which triples TDEER's tags can express.

This is plain Python, for `inspect` and as the reference for the decoder.
"""

from collections import defaultdict
from collections.abc import Sequence

from tdeer_tf.config import TDEERConfig
from triplekit.models import TokenTriple
from triplekit.records import Span


def recoverable(config: TDEERConfig, triples: Sequence[TokenTriple]) -> set[TokenTriple]:
    subjects, objects = {triple[:2] for triple in triples}, {triple[2:4] for triple in triples}
    if not config.span_matching:
        subjects, objects = _with_nearest_ends(subjects), _with_nearest_ends(objects)
    answers: dict[tuple[Span, int], list[Span]] = defaultdict(list)
    for triple in triples:
        answers[triple[:2], triple.relation].append(triple[2:4])
    return {
        TokenTriple(*subject, first, last, relation)
        for (subject, relation), true in answers.items()
        if subject in subjects
        for first, last in objects
        if any(first == span[0] for span in true)
        and (not config.span_matching or any(last == span[1] for span in true))
    }


def _with_nearest_ends(spans: set[Span]) -> set[Span]:
    return {(first, min(last for _, last in spans if last >= first)) for first, _ in spans}
