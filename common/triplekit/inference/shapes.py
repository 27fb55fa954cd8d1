"""The few shapes that prediction compiles, and the choice among them."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from triplekit.recipe import can_pack

_WIDE_BACKBONE = 768
_ATTENTION_LENGTH = 1024  # In a row this long, attention would cost as much as all the rest.


@dataclass(frozen=True)
class Shapes:
    """What suits one backbone on one kind of device.

    Attributes:
        sizes: Each shape's number of rows and their length. The last holds the longest window.
        overhead: What a batch costs besides its tokens, counted in tokens.
        windows_in_row: The most windows that a row may hold.
    """

    sizes: tuple[tuple[int, int], ...]
    overhead: int
    windows_in_row: int

    @classmethod
    def of(cls, backbone: dict[str, Any], max_length: int, on_gpu: bool) -> Shapes:
        """The shapes for a run's `backbone` description and its longest window."""
        windows_in_row = max_length
        if not can_pack(backbone):
            windows_in_row = 1
            scale = 16 if on_gpu else 1
            sizes = [(1, 64), (32 * scale, 40), (16 * scale, 80), (4 * scale, max_length)]
            overhead = 256 * scale
        elif on_gpu:
            sizes = [(1, 64), (16, 128), (128, 128), (max(1, 8192 // max_length), max_length)]
            overhead = 4096
        elif backbone["hidden_dim"] >= _WIDE_BACKBONE:
            sizes = [(1, 40), (1, 80), (4, 128), (1, max_length)]
            overhead = 32
        else:
            sizes = [(1, 64), (2, 128), (8, 128), (2, max_length)]
            overhead = 128
        return cls(tuple(sizes), overhead, windows_in_row)

    @property
    def most_tokens(self) -> int:
        return max(rows * length for rows, length in self.sizes)

    def cheapest(self, longest: Any, tokens: Any, arrays: ModuleType = np) -> Any:
        """The index of the shape that reads waiting tokens at the least cost for each.

        Args:
            longest: The length of the longest waiting window, which the shape must hold.
            tokens: The number of waiting tokens.
            arrays: NumPy, or its likeness in TensorFlow for the SavedModel.
        """
        rows, lengths = np.array(self.sizes, "float32").T
        cost = rows * lengths * (1 + lengths / _ATTENTION_LENGTH) + self.overhead
        row_tokens = arrays.minimum(lengths, self.windows_in_row * longest)
        read = arrays.minimum(rows * row_tokens, tokens)
        return arrays.argmin(arrays.where(longest <= lengths, cost / read, np.float32("inf")))
