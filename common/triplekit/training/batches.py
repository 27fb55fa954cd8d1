"""Examples to arrays. A batch depends only on the seed and its step, so a run resumes anywhere."""

import functools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from triplekit.models import model_spec
from triplekit.recipe import Recipe, can_pack
from triplekit.run_config import RunConfig
from triplekit.text.examples import Example
from triplekit.text.packing import lay_out, pad_windows
from triplekit.training.augmenting import (
    EntitySwapper,
    joined,
    paired_up,
    rare_copies,
    without_period,
)
from triplekit.training.buckets import Bucket, Row, Size, make_buckets

Arrays = dict[str, np.ndarray]
Batch = tuple[Arrays, Arrays]

# Each use of the seed has a stream of its own.
_ORDER, _SAMPLES, _PAIRS, _SWAPS = range(4)


class Batches:
    """Every batch of a run, by its step.

    Args:
        examples: The labelled windows.
        run: The run's configuration.
        recipe: A recipe that has been fitted to the data.
    """

    def __init__(self, examples: Sequence[Example], run: RunConfig, recipe: Recipe) -> None:
        self._spec = model_spec(run.model)
        self._config = run.model_config
        self._seed = recipe.seed
        self._dropped_periods = recipe.dropped_periods
        self._relation_count = len(run.relations)
        self._swap = EntitySwapper(examples, recipe.swapped_entities)
        self.example_count = len(examples)
        self._examples = [*examples, *rare_copies(examples, recipe.rare_relations)]

        lengths = [len(example.token_ids) for example in self._examples]
        # A window is made of the examples at one or two places in the epoch's list.
        self._places = paired_up(lengths, recipe.joined_texts, self._generator(_PAIRS))
        sizes = [self._size(_window(self._examples, places)) for places in self._places]
        self.buckets = make_buckets(sizes, recipe, can_pack(run.backbone))
        self.steps_per_epoch = sum(bucket.steps for bucket in self.buckets)
        self.windows_per_epoch = len(sizes)
        self.tokens_per_epoch = sum(size.length for size in sizes)
        self._epoch_plan = functools.lru_cache(maxsize=2)(self._plan)

    def bucket_at(self, step: int) -> Bucket:
        """The bucket whose shape a step has. `step` counts from the start of the run."""
        epoch, index = divmod(step, self.steps_per_epoch)
        _, steps = self._epoch_plan(epoch)
        return steps[index][0]

    def examples_at(self, step: int) -> list[Example]:
        """The windows that a step trains on."""
        return [example for row in self._rows_at(step) for example in row]

    def __getitem__(self, step: int) -> Batch:
        return self.padded(step, 1)

    def padded(self, step: int, replicas: int) -> Batch:
        """The inputs and targets of `PackedNetwork`, which `replicas` devices can share equally."""
        bucket = self.bucket_at(step)
        rows = self._rows_at(step)
        rng = self._generator(_SAMPLES, step)
        samples = [[self._sample(example, rng) for example in row] for row in rows]
        sample_width = samples[0][0].shape[1]
        window_count = bucket.most_windows(replicas)
        layout_shape = (math.ceil(bucket.row_count / replicas), bucket.row_length)
        size = bucket.size

        shares = defaultdict(list)
        for replica in range(replicas):
            own_rows = rows[replica::replicas]
            examples = [example for row in own_rows for example in row]
            own_samples = [each for row in samples[replica::replicas] for each in row]
            lengths = [[len(example.token_ids) for example in row] for row in own_rows]
            windows = [example.token_ids for example in examples]
            token_ids, padding_mask = pad_windows(windows, (window_count, size.length))
            triples = [example.triples for example in examples]
            entities = [example.entities for example in examples]
            shares["token_ids"].append(token_ids)
            shares["padding_mask"].append(padding_mask)
            shares["layout"].append(lay_out(lengths, layout_shape, size.length))
            shares["samples"].append(_pad(own_samples, (window_count, size.samples, sample_width)))
            shares["triples"].append(_pad(triples, (window_count, size.triples, 5)))
            shares["entities"].append(_pad(entities, (window_count, size.entities, 3)))
        inputs = {name: np.concatenate(arrays) for name, arrays in shares.items()}
        targets = {name: inputs.pop(name) for name in ("triples", "entities")}
        return inputs, targets

    def _generator(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, *stream])

    def _sample(self, example: Example, rng: np.random.Generator) -> np.ndarray:
        length = len(example.token_ids)
        return self._spec.sample(self._config, example.triples, length, self._relation_count, rng)

    def _size(self, example: Example) -> Size:
        length = len(example.token_ids)
        samples = self._spec.sample_limit(self._config, example.triples, length)
        return Size(length, samples, len(example.triples), len(example.entities))

    @functools.cached_property
    def _alike(self) -> list[list[int]]:
        """The places of the examples of each size."""
        places = defaultdict(list)
        for place, example in enumerate(self._examples):
            places[self._size(example)].append(place)
        return list(places.values())

    def _plan(self, epoch: int) -> tuple[list[Example], list[tuple[Bucket, list[Row]]]]:
        """The epoch's examples by place, and each step's bucket with its rows."""
        rng = self._generator(_ORDER, epoch)
        examples = list(self._examples)
        # Examples of one size trade places, which makes new pairs and rows in the same shapes.
        for places in self._alike:
            for place, other in zip(places, rng.permutation(places), strict=True):
                examples[place] = self._examples[other]
        steps = [(bucket, rows) for bucket in self.buckets for rows in bucket.deal(rng)]
        return examples, [steps[index] for index in rng.permutation(len(steps))]

    def _rows_at(self, step: int) -> list[list[Example]]:
        epoch, index = divmod(step, self.steps_per_epoch)
        examples, steps = self._epoch_plan(epoch)
        bucket, rows = steps[index]
        rng = self._generator(_SWAPS, step)
        windows = [[_window(examples, self._places[index]) for index in row] for row in rows]
        return [self._varied(row, bucket, rng) for row in windows]

    def _varied(
        self, row: list[Example], bucket: Bucket, rng: np.random.Generator
    ) -> list[Example]:
        """Swaps entities, as far as the row and the bucket have room, and drops some periods."""
        room = bucket.row_length - sum(len(example.token_ids) for example in row)
        varied = []
        for example in row:
            length = len(example.token_ids)
            swapped = self._swap(example, min(length + room, bucket.size.length), rng)
            if self._size(swapped).samples > bucket.size.samples:
                swapped = example
            if rng.random() < self._dropped_periods:
                swapped = without_period(swapped)
            room -= len(swapped.token_ids) - length
            varied.append(swapped)
        return varied


def _window(examples: list[Example], places: tuple[int, ...]) -> Example:
    return functools.reduce(joined, (examples[place] for place in places))


def _pad(rows: Sequence[Any], shape: tuple[int, ...]) -> np.ndarray:
    padded = np.full(shape, -1, "int32")
    for index, row in enumerate(rows):
        if len(row):
            padded[index, : len(row)] = row
    return padded
