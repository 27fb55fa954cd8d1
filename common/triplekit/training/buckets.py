"""The few batch shapes that a run compiles, and the rows that go into each."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from triplekit.recipe import Recipe

_COMPILE_COST = 30_000  # XLA compiles a step for one more shape in about the time that it trains on this many tokens.
_MAX_SHAPES = 6  # Each compiled shape holds about 0.15 GB with BERT-base.
_ATTENTION_LENGTH = 256  # Past this, memory grows with the square of a window's length.


class Size(NamedTuple):
    """The room that an example takes in a batch."""

    length: int
    samples: int
    triples: int
    entities: int


@dataclass(frozen=True)
class Bucket:
    """Rows that share one batch shape. Each is a group of one or two places in the epoch's list of examples."""

    groups: list[tuple[int, ...]]
    rows: int
    length: int
    samples: int
    triples: int
    entities: int

    @property
    def steps(self) -> int:
        return math.ceil(len(self.groups) / self.rows)


def bucket_lengths(lengths: Sequence[int], epochs: int, batch_size: int) -> list[int]:
    """The padded lengths that cost least over a whole run, counting padding, part-filled batches and compiling."""
    edges, counts = np.unique(-(-np.asarray(lengths) // 4) * 4, return_counts=True)
    below = [0, *np.cumsum(counts).tolist()]

    @functools.cache
    def cheapest(top: int, shapes: int) -> tuple[float, list[int]]:
        """The best plan for the examples of the `top` shortest edges."""
        if top == 0:
            return 0, []
        length, plans = int(edges[top - 1]), []
        for bottom in range(top if shapes > 1 else 1):
            cost, plan = cheapest(bottom, shapes - 1)
            rows = math.ceil((below[top] - below[bottom]) / batch_size) * batch_size
            plans.append((cost + _COMPILE_COST + epochs * rows * length, [*plan, length]))
        return min(plans)

    return cheapest(len(edges), _MAX_SHAPES)[1]


def make_buckets(sizes: dict[tuple[int, ...], Size], recipe: Recipe) -> list[Bucket]:
    """`sizes` has every group of an epoch."""
    assert recipe.epochs and recipe.batch_size, "the recipe must have been fitted to the data"
    edges = bucket_lengths(
        [size.length for size in sizes.values()], recipe.epochs, recipe.batch_size
    )
    buckets = []
    for shorter, length in zip([0, *edges], edges, strict=False):
        members = [group for group, size in sizes.items() if shorter < size.length <= length]
        weight = max(length, length**2 // _ATTENTION_LENGTH)
        rows = max(1, min(recipe.batch_size, recipe.batch_tokens // weight, len(members)))
        _, *most = (max(1, *values) for values in zip(*map(sizes.get, members), strict=True))
        buckets.append(Bucket(members, rows, min(length, recipe.max_length), *most))
    return buckets
