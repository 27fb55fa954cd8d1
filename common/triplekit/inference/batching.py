"""Windows to batches of a few fixed shapes, since XLA compiles once for each shape."""

from collections.abc import Iterator, Sequence

import numpy as np

_LENGTHS = (16, 24, 32, 40, 48, 64, 80, 96, 128, 192, 256, 384)


def padded_length(length: int, max_length: int) -> int:
    return min(next((step for step in _LENGTHS if step >= length), max_length), max_length)


def batches(
    windows: Sequence[Sequence[int]], max_length: int, batch_tokens: int
) -> Iterator[tuple[list[int], np.ndarray, np.ndarray]]:
    """Yields the indices of some windows, with their token ids and padding mask, [B, L]. B may exceed their number."""
    order = sorted(range(len(windows)), key=lambda index: -len(windows[index]))
    done = 0
    while done < len(order):
        length = padded_length(len(windows[order[done]]), max_length)
        full = max(1, batch_tokens // length)
        members = order[done : done + full]
        rows = next(rows for rows in (1, min(4, full), full) if rows >= len(members))
        token_ids, padding_mask = np.zeros((2, rows, length), "int32")
        for row, member in enumerate(members):
            token_ids[row, : len(windows[member])] = windows[member]
            padding_mask[row, : len(windows[member])] = 1
        yield members, token_ids, padding_mask
        done += len(members)
