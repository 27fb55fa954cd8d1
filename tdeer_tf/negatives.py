"""The (subject, relation) queries that a window is trained on.

They are all the true ones, and negatives (section 3.5).
"""

from collections.abc import Sequence

import numpy as np

from tdeer_tf.config import TDEERConfig
from triplekit.models import TokenTriple


def query_limit(config: TDEERConfig, triples: Sequence[TokenTriple], length: int) -> int:
    return len(_true_queries(triples)) + config.subject_negatives + config.relation_negatives


def sample_queries(
    config: TDEERConfig,
    triples: Sequence[TokenTriple],
    length: int,
    relation_count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """[S, 3]: subject's first token, its last token, relation. The true queries come first."""
    true = _true_queries(triples)
    entities = sorted({triple[:2] for triple in triples} | {triple[2:4] for triple in triples})
    relations = sorted({triple.relation for triple in triples})
    queries = dict.fromkeys(true)

    def pick(count: int) -> int:
        return int(rng.random() * count)

    # Most wrong parts come from the window's own labels,
    # since those are the ones that the decoder will combine.
    def some_subject() -> tuple[int, ...]:
        if entities and rng.random() < 0.75:
            return entities[pick(len(entities))]
        first = 1 + pick(length - 2)
        return first, min(first + pick(4), length - 2)

    def some_relation() -> int:
        return (
            relations[pick(len(relations))]
            if relations and rng.random() < 0.5
            else pick(relation_count)
        )

    for wrong_subject, count in (
        (True, config.subject_negatives),
        (False, config.relation_negatives),
    ):
        wanted = len(queries) + count
        for _ in range(4 * count):  # A tiny window may not have that many wrong queries.
            if len(queries) == wanted:
                break
            *subject, relation = (
                true[pick(len(true))] if true else (*some_subject(), some_relation())
            )
            queries[
                (*some_subject(), relation) if wrong_subject else (*subject, some_relation())
            ] = None
    return np.array(list(queries), "int32").reshape(-1, 3)


def _true_queries(triples: Sequence[TokenTriple]) -> list[tuple[int, ...]]:
    return sorted(
        {(triple.subject_first, triple.subject_last, triple.relation) for triple in triples}
    )
