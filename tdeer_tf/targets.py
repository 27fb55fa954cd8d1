"""Sparse triples [B, T, 5] to TDEER's dense targets, inside the compiled step."""

from keras import ops

from triplekit.modeling.tensors import Tensor, one_hot


def entity_targets(triples: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
    """Boundaries [B, 2 roles, 2 ends, L] and spans [B, 2 roles, L, L]."""
    # [B, T, 2, 2, L]
    tokens = one_hot(ops.stack([triples[..., 0:2], triples[..., 2:4]], axis=2), length)
    spans = ops.einsum("btri,btrj->brij", tokens[:, :, :, 0], tokens[:, :, :, 1])
    return ops.max(tokens, axis=1), ops.minimum(spans, 1.0)


def relation_targets(triples: Tensor, relation_count: int) -> Tensor:
    """[B, R]"""
    return ops.max(one_hot(triples[..., 4], relation_count), axis=1)


def object_targets(triples: Tensor, queries: Tensor, length: Tensor) -> Tensor:
    """[B, Q, L, 2 ends] for queries [B, Q, 3]. A query that matches no triple has no object."""
    asked = ops.concatenate([triples[..., 0:2], triples[..., 4:5]], axis=-1)
    # [B, Q, T]
    matches = ops.cast(ops.all(queries[:, :, None] == asked[:, None], axis=-1), "float32")
    return ops.minimum(
        ops.einsum("bqt,btel->bqle", matches, one_hot(triples[..., 2:4], length)), 1.0
    )
