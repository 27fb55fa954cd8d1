"""Packing windows into rows of a fixed length, so that the encoder reads almost no padding."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np


class Waiting:
    """The windows that have no row yet.

    Args:
        lengths: The tokens in each window. A window is known by its index here.
    """

    def __init__(self, lengths: Sequence[int]) -> None:
        self.tokens = sum(lengths)
        self._windows: dict[int, deque[int]] = defaultdict(deque)
        for index, length in enumerate(lengths):
            self._windows[length].append(index)
        self._lengths = sorted(self._windows)

    @property
    def longest(self) -> int:
        """0 when none is left."""
        return self._lengths[-1] if self._lengths else 0

    def take_row(self, room: int, most: int) -> list[int]:
        """Takes the longest window that still fits, again and again.

        Args:
            room: The row's length.
            most: The most windows that the row may hold.
        """
        row: list[int] = []
        while len(row) < most and (place := bisect_right(self._lengths, room)):
            length = self._lengths[place - 1]
            row.append(self._windows[length].popleft())
            if not self._windows[length]:
                del self._lengths[place - 1]
            room -= length
            self.tokens -= length
        return row


def lay_out(
    rows: Sequence[Sequence[int]], shape: tuple[int, int], window_length: int
) -> np.ndarray:
    """The layout that `modeling/rows.py` describes.

    Args:
        rows: The lengths of each row's windows. The batch has its windows in this same order.
        shape: The number of rows, and their length.
        window_length: The length that the batch pads its windows to.
    """
    layout = np.full(shape, -1, "int32")
    first_token = 0
    for cells, lengths in zip(layout, rows, strict=False):
        start = 0
        for length in lengths:
            cells[start : start + length] = np.arange(first_token, first_token + length)
            start += length
            first_token += window_length
    return layout


def pad_windows(
    windows: Sequence[Sequence[int]], shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The windows' token ids and their padding mask, each of `shape`."""
    token_ids = np.zeros(shape, "int32")
    padding_mask = np.zeros(shape, "int32")
    for index, window in enumerate(windows):
        token_ids[index, : len(window)] = window
        padding_mask[index, : len(window)] = 1
    return token_ids, padding_mask
