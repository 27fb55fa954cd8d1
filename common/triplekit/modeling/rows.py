"""Moving tokens between windows and the packed rows that the encoder reads.

A `layout` is [rows, length]. Each cell holds the index of a token in the flattened [B, L] windows,
or -1 if it is empty. `text/packing.py` makes them.
"""

from typing import NamedTuple

from keras import ops

from triplekit.modeling.tensors import Tensor


class Rows(NamedTuple):
    """Each is [rows, length]."""

    token_ids: Tensor
    positions: Tensor  # They start again from 0 at each window.
    windows: Tensor  # The index of each token's window, or -1.


def unpacked_layout(padding_mask: Tensor) -> Tensor:
    """The layout that gives each of [B, L] windows a row of its own."""
    indices = ops.arange(ops.size(padding_mask), dtype="int32")
    return ops.where(padding_mask > 0, ops.reshape(indices, ops.shape(padding_mask)), -1)


def pack(token_ids: Tensor, layout: Tensor) -> Rows:
    """Lays the tokens of [B, L] windows out in rows."""
    window_length = ops.shape(token_ids)[1]
    indices = ops.maximum(layout, 0)
    return Rows(
        token_ids=ops.take(ops.reshape(token_ids, (-1,)), indices),
        positions=indices % window_length,
        windows=ops.where(layout >= 0, indices // window_length, -1),
    )


def find_cells(layout: Tensor, padding_mask: Tensor) -> Tensor:
    """The inverse of a layout: [B, L], each token's index in the flattened rows. Padding gets 0."""
    tokens = ops.reshape(layout, (-1,))
    cells = ops.where(tokens >= 0, ops.arange(ops.size(tokens), dtype="int32"), 0)
    flat = ops.scatter(ops.maximum(tokens, 0)[:, None], cells, (ops.size(padding_mask),))
    return ops.reshape(flat, ops.shape(padding_mask))


def unpack(values: Tensor, cells: Tensor) -> Tensor:
    """[rows, length, ...] values and `find_cells` -> [B, L, ...]"""
    flat = ops.reshape(values, (-1, *values.shape[2:]))
    return ops.take(flat, cells, axis=0)
