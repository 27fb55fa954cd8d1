"""Examples to padded arrays. A batch depends only on the seed and its step, so a run can resume at any step."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from triplekit.models import model_spec
from triplekit.recipe import Recipe
from triplekit.storage import RunConfig
from triplekit.text.examples import Example

Batch = tuple[dict[str, np.ndarray], dict[str, np.ndarray]]

_COMPILE_COST = 30_000  # XLA compiles a step for one more shape in about the time that it trains on this many tokens.
_MAX_SHAPES = 8
_ATTENTION_LENGTH = 256  # Past this, memory grows with the square of a window's length.


@dataclass(frozen=True)
class Bucket:
    """Examples that share one batch shape."""

    examples: list[Example]
    rows: int
    length: int
    samples: int
    triples: int
    entities: int

    @property
    def steps(self) -> int:
        return math.ceil(len(self.examples) / self.rows)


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


class Batches:
    def __init__(self, examples: Sequence[Example], run: RunConfig, recipe: Recipe) -> None:
        assert recipe.epochs and recipe.batch_size, "the recipe must have been fitted to the data"
        self._spec, self._config, self._seed = model_spec(run.model), run.model_config, recipe.seed
        self._relation_count = len(run.relations)
        lengths = bucket_lengths([len(example.token_ids) for example in examples], recipe.epochs, recipe.batch_size)
        self.buckets = []
        for shorter, length in zip([0, *lengths], lengths, strict=False):
            members = [example for example in examples if shorter < len(example.token_ids) <= length]
            weight = max(length, length**2 // _ATTENTION_LENGTH)
            rows = max(1, min(recipe.batch_size, recipe.batch_tokens // weight))
            self.buckets.append(self._bucket(members, min(length, recipe.max_length), rows))
        self.example_count = len(examples)
        self.steps_per_epoch = sum(bucket.steps for bucket in self.buckets)
        self._epoch_plan = functools.lru_cache(maxsize=2)(self._plan)

    def _bucket(self, examples: list[Example], length: int, rows: int) -> Bucket:
        samples = (self._spec.sample_limit(self._config, item.triples, len(item.token_ids)) for item in examples)
        return Bucket(
            examples,
            rows=min(rows, len(examples)),
            length=length,
            samples=max(1, *samples),
            triples=max(1, *(len(item.triples) for item in examples)),
            entities=max(1, *(len(item.entities) for item in examples)),
        )

    def _plan(self, epoch: int) -> list[tuple[Bucket, np.ndarray]]:
        rng = np.random.default_rng([self._seed, 0, epoch])
        plan = [
            (bucket, members)
            for bucket in self.buckets
            for members in np.array_split(rng.permutation(len(bucket.examples)), bucket.steps)
        ]
        return [plan[index] for index in rng.permutation(len(plan))]

    def _at(self, step: int) -> tuple[Bucket, list[Example]]:
        epoch, index = divmod(step, self.steps_per_epoch)
        bucket, members = self._epoch_plan(epoch)[index]
        return bucket, [bucket.examples[member] for member in members]

    def examples_at(self, step: int) -> list[Example]:
        return self._at(step)[1]

    def __getitem__(self, step: int) -> Batch:
        return self.padded(step, 1)

    def padded(self, step: int, row_multiple: int) -> Batch:
        """The inputs and targets that `TripleNetwork` describes. `step` counts from the start of the run."""
        bucket, examples = self._at(step)
        rows = math.ceil(bucket.rows / row_multiple) * row_multiple
        rng = np.random.default_rng([self._seed, 1, step])
        samples = [
            self._spec.sample(self._config, item.triples, len(item.token_ids), self._relation_count, rng)
            for item in examples
        ]
        token_ids = _pad([item.token_ids for item in examples], (rows, bucket.length))
        inputs = {
            "token_ids": np.maximum(token_ids, 0),
            "padding_mask": (token_ids >= 0).astype("int32"),
            "samples": _pad(samples, (rows, bucket.samples, samples[0].shape[1])),
        }
        targets = {
            "triples": _pad([item.triples for item in examples], (rows, bucket.triples, 5)),
            "entities": _pad([item.entities for item in examples], (rows, bucket.entities, 3)),
        }
        return inputs, targets


def _pad(rows: Sequence[Any], shape: tuple[int, ...]) -> np.ndarray:
    padded = np.full(shape, -1, "int32")
    for index, row in enumerate(rows):
        if len(row):
            padded[index, : len(row)] = row
    return padded
