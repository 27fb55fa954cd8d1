"""Sparse triples [B, T, 5] to OneRel's targets, inside the compiled step."""

from keras import ops

from onerel_tf.tagging import HORN_FIELDS
from triplekit.modeling.tensors import Tensor, one_hot


def horn_positions(triples: Tensor, end_shift: int) -> Tensor:
    """[B, T, 3 horns, 2]: row and column, or -1 for padding."""
    horns = [
        ops.stack([triples[..., field] + field % 2 * end_shift for field in fields], -1)
        for fields in HORN_FIELDS
    ]
    return ops.where(triples[..., 0, None, None] >= 0, ops.stack(horns, axis=2), -1)


def screen_targets(horns: Tensor, length: Tensor) -> Tensor:
    """[B, L, L]: 1 where a pair holds any horn of any relation."""
    return ops.minimum(
        ops.einsum(
            "bthi,bthj->bij", one_hot(horns[..., 0], length), one_hot(horns[..., 1], length)
        ),
        1.0,
    )


def horn_targets(horns: Tensor, relations: Tensor, pairs: Tensor, relation_count: int) -> Tensor:
    """[B, S, 3 horns, R] for pairs [B, S, 2], given each triple's relation [B, T]."""
    # [B, S, T, 3]
    matches = ops.cast(ops.all(pairs[:, :, None, None] == horns[:, None], axis=-1), "float32")
    return ops.minimum(
        ops.einsum("bsth,btr->bshr", matches, one_hot(relations, relation_count)), 1.0
    )


def exclusive_tags(targets: Tensor) -> Tensor:
    """Turns independent horns into one-hot tags, [B, S, 4, R].

    The later of colliding horns wins, and the last tag is "no horn".

    Args:
        targets: [B, S, 3, R], with 1 where a pair holds a horn of a relation.
    """
    hb_tb, hb_te, he_te = (targets[:, :, horn] for horn in range(3))
    hb_te = hb_te * (1 - he_te)
    hb_tb = hb_tb * (1 - hb_te - he_te)
    return ops.stack([hb_tb, hb_te, he_te, 1 - hb_tb - hb_te - he_te], axis=2)


def span_targets(triples: Tensor, length: Tensor) -> Tensor:
    """[B, 2, L, L]: 1 at (first, last) of each subject, and at (last, first) of each object."""
    anchors = one_hot(ops.stack([triples[..., 0], triples[..., 3]], axis=1), length)
    others = one_hot(ops.stack([triples[..., 1], triples[..., 2]], axis=1), length)
    return ops.minimum(ops.einsum("brti,brtj->brij", anchors, others), 1.0)
