"""The few batch shapes that a run compiles, and the rows of windows that go into each.

The encoder reads packed rows, nearly all of one length. The heads read windows, padded to the
longest. So rows are sorted into buckets by their longest window, and a batch comes from one bucket.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from triplekit.recipe import Recipe
from triplekit.text.packing import Waiting

Row = list[int]  # Indices of windows.

_MAX_BUCKETS = 3
_COMPILE_COST = 30_000  # One more bucket costs as much as the heads' work on this many tokens.
_LONGEST_USUAL_WINDOW = 128  # Longer ones get rows of their own length.
_LONGEST_USUAL_ROW = 160
_SPARE_TOKENS = 3  # In each row, for entities that are swapped for longer ones.
_ATTENTION_MEMORY = 256  # Past this, memory grows with the square of a row's length.
_ATTENTION_TIME = 1024  # In a row this long, attention would cost as much as all the rest.


class Size(NamedTuple):
    """The room that a window takes in a batch."""

    length: int
    samples: int
    triples: int
    entities: int


@dataclass(frozen=True)
class Bucket:
    """Rows that share one batch shape.

    Attributes:
        rows: All of an epoch's rows in this bucket.
        row_count: The rows in a batch.
        row_length: The tokens in a row.
        size: The room that a batch has for each window.
    """

    rows: list[Row]
    row_count: int
    row_length: int
    size: Size

    @property
    def steps(self) -> int:
        return math.ceil(len(self.rows) / self.row_count)

    def deal(self, rng: np.random.Generator) -> list[list[Row]]:
        """Each step's rows.

        They are dealt out fullest first, to give each step about as many windows.

        Args:
            rng: Shuffles the rows that hold equally many windows.
        """
        shuffled = [self.rows[index] for index in rng.permutation(len(self.rows))]
        shuffled.sort(key=len, reverse=True)
        return [shuffled[step :: self.steps] for step in range(self.steps)]

    def most_windows(self, replicas: int) -> int:
        """The most that a device gets in a step, if it takes every `replicas`-th row of `deal`."""
        counts = sorted(map(len, self.rows), reverse=True)
        return sum(counts[:: self.steps][::replicas])


def make_buckets(sizes: Sequence[Size], recipe: Recipe, packs: bool) -> list[Bucket]:
    """Packs an epoch's windows.

    Args:
        sizes: The size of each window.
        recipe: A recipe that has been fitted to the data.
        packs: Whether the backbone can read several windows in a row.
    """
    lengths = [size.length for size in sizes]
    if not packs:
        groups = _by_longest_window([[index] for index in range(len(sizes))], lengths, recipe)
        return [
            _bucket(rows, _row_count(rows, edge, recipe), edge, edge, sizes)
            for edge, rows in groups.items()
        ]
    buckets = []
    for row_length, packed in _pack(lengths, recipe).items():
        row_count = _row_count(packed, row_length, recipe)
        for edge, rows in _by_longest_window(packed, lengths, recipe).items():
            buckets.append(_bucket(rows, row_count, row_length, edge, sizes))
    return buckets


def _bucket(
    rows: list[Row], row_count: int, row_length: int, edge: int, sizes: Sequence[Size]
) -> Bucket:
    largest = np.max([sizes[index] for row in rows for index in row], axis=0)
    size = Size(*np.maximum(largest, 1).tolist())
    return Bucket(rows, row_count, row_length, size._replace(length=edge))


def _pack(lengths: list[int], recipe: Recipe) -> dict[int, list[Row]]:
    """The rows of each length, in whichever way of packing costs least."""
    assert recipe.batch_size, "the recipe must have been fitted to the data"
    most = recipe.batch_size
    spare = _SPARE_TOKENS if recipe.swapped_entities else 0
    wide = _rounded(max(lengths) + spare, 8)
    usual = [length for length in lengths if length <= _LONGEST_USUAL_WINDOW]
    shortest = _rounded(max(usual, default=0) + spare, 8)

    def packed_in(row_length: int) -> dict[int, list[Row]]:
        waiting = Waiting(lengths)
        rows: dict[int, list[Row]] = {}
        while waiting.tokens:
            own_length = row_length if waiting.longest + spare <= row_length else wide
            rows.setdefault(own_length, []).append(waiting.take_row(own_length - spare, most))
        return rows

    def cost(packing: dict[int, list[Row]]) -> float:
        """The work of an epoch, raised by as much as its steps miss the batch size."""
        work = 0.0
        steps = 0
        for length, rows in packing.items():
            row_count = _row_count(rows, length, recipe)
            own_steps = math.ceil(len(rows) / row_count)
            work += own_steps * row_count * length * (1 + length / _ATTENTION_TIME)
            steps += own_steps
        return work * (1 + abs(len(lengths) / steps / most - 1))

    candidates = range(shortest, max(shortest, _LONGEST_USUAL_ROW) + 1, 8)
    return min(map(packed_in, candidates), key=cost)


def _row_count(rows: list[Row], row_length: int, recipe: Recipe) -> int:
    """The rows that hold `batch_size` windows on average, or fewer to keep to `batch_tokens`."""
    assert recipe.batch_size and recipe.batch_tokens
    windows_in_row = sum(map(len, rows)) / len(rows)
    wanted = round(recipe.batch_size / windows_in_row)
    weight = max(row_length, row_length**2 // _ATTENTION_MEMORY)
    return max(1, min(wanted, recipe.batch_tokens // weight, len(rows)))


def _by_longest_window(rows: list[Row], lengths: list[int], recipe: Recipe) -> dict[int, list[Row]]:
    """Sorts rows by the length that their windows will be padded to."""
    assert recipe.epochs and recipe.batch_size
    padded = [lengths[row[0]] for row in rows for _ in row]  # A row starts with its longest.
    edges = bucket_lengths(padded, recipe.epochs, recipe.batch_size)
    groups: dict[int, list[Row]] = {}
    for row in rows:
        edge = next(edge for edge in edges if edge >= lengths[row[0]])
        groups.setdefault(min(edge, recipe.max_length), []).append(row)
    return groups


def bucket_lengths(lengths: Sequence[int], epochs: int, batch_size: int) -> list[int]:
    """The padded lengths that cost least in a run: in padding, unfilled batches and compiling."""
    edges, counts = np.unique([_rounded(length, 4) for length in lengths], return_counts=True)
    below = [0, *np.cumsum(counts).tolist()]

    @functools.cache
    def cheapest(top: int, buckets: int) -> tuple[float, list[int]]:
        """The best plan for the windows of the `top` shortest edges."""
        if top == 0:
            return 0, []
        length = int(edges[top - 1])
        plans = []
        for bottom in range(top if buckets > 1 else 1):
            cost, plan = cheapest(bottom, buckets - 1)
            windows = _rounded(below[top] - below[bottom], batch_size)
            plans.append((cost + _COMPILE_COST + epochs * windows * length, [*plan, length]))
        return min(plans)

    return cheapest(len(edges), _MAX_BUCKETS)[1]


def _rounded(number: int, multiple: int) -> int:
    return math.ceil(number / multiple) * multiple
