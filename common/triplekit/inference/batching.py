"""Windows in, token triples out: packs batches in NumPy, and hands them to a runner."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from triplekit.inference.shapes import Shapes
from triplekit.text.packing import Waiting, lay_out, pad_windows

Arrays = dict[str, np.ndarray]

# While one batch is in its decoder, or in a step that uses few cores, another keeps the rest busy.
BATCHES_IN_FLIGHT = min(8, max(2, (os.process_cpu_count() or 1) // 4))


class Batch(NamedTuple):
    token_ids: np.ndarray  # [B, L]
    padding_mask: np.ndarray  # [B, L]
    layout: np.ndarray  # [rows, length], as `modeling/rows.py` describes it.


# (batch, threshold) -> `overflow` for each window, and for each triple that was found its `window`,
# `spans`, `relation`, `score` and `types`. Several threads may call it at once.
RunBatch = Callable[[Batch, float], Arrays]


def make_batches(
    windows: Sequence[Sequence[int]], shapes: Shapes
) -> Iterator[tuple[np.ndarray, Batch]]:
    """Yields the indices of each batch's windows, with the batch. Long windows come first."""
    waiting = Waiting([len(window) for window in windows])
    while waiting.tokens:
        longest = waiting.longest
        row_count, row_length = shapes.sizes[shapes.cheapest(longest, waiting.tokens)]
        rows = [waiting.take_row(row_length, shapes.windows_in_row) for _ in range(row_count)]
        members = [index for row in rows for index in row]
        padded = pad_windows([windows[index] for index in members], (len(members), longest))
        lengths = [[len(windows[index]) for index in row] for row in rows]
        yield np.array(members), Batch(*padded, lay_out(lengths, (row_count, row_length), longest))


class WindowReader:
    """Reads any number of windows with a network.

    Args:
        run_batch: The network, on one batch.
        shapes: The shapes that it is given.
    """

    def __init__(self, run_batch: RunBatch, shapes: Shapes) -> None:
        self.shapes = shapes
        self._run_batch = run_batch

    def read(
        self, windows: Sequence[Sequence[int]], threshold: float
    ) -> Iterator[tuple[np.ndarray, Arrays]]:
        """Yields the indices of each batch's windows, with what the network found in them."""

        def run(item: tuple[np.ndarray, Batch]) -> tuple[np.ndarray, Arrays]:
            members, batch = item
            return members, self._run_batch(batch, threshold)

        batches = make_batches(windows, self.shapes)
        if sum(map(len, windows)) <= self.shapes.most_tokens:  # Too little to be worth a thread.
            yield from map(run, batches)
            return
        with ThreadPoolExecutor(BATCHES_IN_FLIGHT, "batch") as pool:
            yield from pool.map(run, batches, buffersize=2 * BATCHES_IN_FLIGHT)

    def warm_up(self) -> None:
        """Compiles every shape now."""

        def run(shape: tuple[int, int]) -> None:
            window = [0, 0, 0]
            padded = pad_windows([window], (1, len(window)))
            self._run_batch(Batch(*padded, lay_out([[len(window)]], shape, len(window))), 1.0)

        with ThreadPoolExecutor(BATCHES_IN_FLIGHT, "batch") as pool:
            list(pool.map(run, self.shapes.sizes))
