"""The token pairs that a window is trained on: all that hold a horn, and a sample of the rest."""

from collections.abc import Sequence

import numpy as np

from onerel_tf.config import OneRelConfig
from onerel_tf.tagging import horn_cells
from triplekit.models import TokenTriple


def pair_limit(config: OneRelConfig, triples: Sequence[TokenTriple], length: int) -> int:
    return (
        length**2
        if config.dense_loss
        else len(_tagged_pairs(config, triples)) + config.pair_negatives
    )


def sample_pairs(
    config: OneRelConfig,
    triples: Sequence[TokenTriple],
    length: int,
    relation_count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """[S, 2]: row and column. The tagged pairs come first."""
    if config.dense_loss:
        return np.indices((length, length), "int32").reshape(2, -1).T
    tagged = _tagged_pairs(config, triples)
    drawn = rng.integers(1, length - 1 + config.end_shift, (3 * config.pair_negatives, 2))
    # Pairs of entity boundaries are the easiest to mistake, so most draws use one or two.
    if tagged:
        boundaries = np.unique(tagged)
        drawn = np.where(
            rng.random(drawn.shape) < 0.7,
            boundaries[rng.integers(len(boundaries), size=drawn.shape)],
            drawn,
        )
    pairs = list(dict.fromkeys([*tagged, *map(tuple, drawn.tolist())]))
    return np.array(pairs[: len(tagged) + config.pair_negatives], "int32").reshape(-1, 2)


def _tagged_pairs(config: OneRelConfig, triples: Sequence[TokenTriple]) -> list[tuple[int, int]]:
    return sorted({cell[:2] for cell in horn_cells(config, triples)})
