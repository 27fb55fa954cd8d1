"""Examples to padded arrays. A batch depends only on the seed and its step, so a run can resume at any step."""

import functools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from triplekit.models import model_spec
from triplekit.recipe import Recipe
from triplekit.storage import RunConfig
from triplekit.text.examples import Example
from triplekit.training.augmenting import EntitySwapper, joined, paired_up, rare_copies
from triplekit.training.buckets import Bucket, Size, make_buckets

Batch = tuple[dict[str, np.ndarray], dict[str, np.ndarray]]


class Batches:
    def __init__(self, examples: Sequence[Example], run: RunConfig, recipe: Recipe) -> None:
        self._spec, self._config, self._seed = model_spec(run.model), run.model_config, recipe.seed
        self._relation_count = len(run.relations)
        self._swap = EntitySwapper(examples, recipe.swapped_entities)
        self.example_count = len(examples)
        self._examples = [*examples, *rare_copies(examples, recipe.rare_relations)]
        alike = defaultdict(list)
        for place, example in enumerate(self._examples):
            alike[self._size(example)].append(place)
        self._alike = list(alike.values())

        share = recipe.joined_texts if run.windowing.reads_several_sentences else 0
        lengths = [len(example.token_ids) for example in self._examples]
        groups = paired_up(lengths, share, np.random.default_rng([self._seed, 2]))
        self.buckets = make_buckets(
            {group: self._size(_row(self._examples, group)) for group in groups}, recipe
        )
        self.steps_per_epoch = sum(bucket.steps for bucket in self.buckets)
        self._epoch_plan = functools.lru_cache(maxsize=2)(self._plan)

    def _size(self, example: Example) -> Size:
        length = len(example.token_ids)
        samples = self._spec.sample_limit(self._config, example.triples, length)
        return Size(length, samples, len(example.triples), len(example.entities))

    def _plan(self, epoch: int) -> tuple[list[Example], list[tuple[Bucket, np.ndarray]]]:
        """The examples by place, and each step's bucket with its groups."""
        rng = np.random.default_rng([self._seed, 0, epoch])
        examples = list(self._examples)
        for places in (
            self._alike
        ):  # Examples of one size trade places, which makes new pairs in the same shapes.
            for place, other in zip(places, rng.permutation(places), strict=True):
                examples[place] = self._examples[other]
        steps = [
            (bucket, members)
            for bucket in self.buckets
            for members in np.array_split(rng.permutation(len(bucket.groups)), bucket.steps)
        ]
        return examples, [steps[index] for index in rng.permutation(len(steps))]

    def _at(self, step: int) -> tuple[Bucket, list[Example]]:
        epoch, index = divmod(step, self.steps_per_epoch)
        examples, steps = self._epoch_plan(epoch)
        (bucket, members), rng = steps[index], np.random.default_rng([self._seed, 3, step])
        rows = [_row(examples, bucket.groups[member]) for member in members]
        swapped = [self._swap(row, bucket.length, rng) for row in rows]
        return bucket, [
            new if self._size(new).samples <= bucket.samples else row
            for row, new in zip(rows, swapped, strict=True)
        ]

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
            self._spec.sample(
                self._config, item.triples, len(item.token_ids), self._relation_count, rng
            )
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


def _row(examples: list[Example], group: tuple[int, ...]) -> Example:
    return functools.reduce(joined, (examples[place] for place in group))


def _pad(rows: Sequence[Any], shape: tuple[int, ...]) -> np.ndarray:
    padded = np.full(shape, -1, "int32")
    for index, row in enumerate(rows):
        if len(row):
            padded[index, : len(row)] = row
    return padded
