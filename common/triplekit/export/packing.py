"""`inference/batching.py` in TensorFlow operations, since a SavedModel can run no Python."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from triplekit.inference.batching import BATCHES_IN_FLIGHT
from triplekit.inference.shapes import Shapes

Columns = dict[str, tf.Tensor]


class GraphBatch(NamedTuple):
    members: tf.Tensor  # [B] The indices of its windows.
    token_ids: tf.Tensor  # [B, L]
    padding_mask: tf.Tensor  # [B, L]
    layout: tf.Tensor  # [rows, length]


class GraphPacker:
    """Packs windows into batches. Its state is the number of waiting windows of each length.

    Args:
        windows: [N, tokens] token ids.
        lengths: [N] The length of each window, or 0 for one that is not to be read.
        max_length: No window is longer.
        on_cpu: The shapes to use if the model is loaded on a CPU.
        on_gpu: The shapes to use if it is loaded on a GPU.
    """

    def __init__(
        self,
        windows: tf.RaggedTensor,
        lengths: tf.Tensor,
        max_length: int,
        on_cpu: Shapes,
        on_gpu: Shapes,
    ) -> None:
        self._windows = windows
        self._on_cpu = on_cpu
        self._on_gpu = on_gpu
        self._lengths = tf.range(max_length + 1)
        self._by_length = tf.argsort(lengths, stable=True)
        self.all_waiting = tf.math.bincount(lengths, minlength=max_length + 1)
        self._firsts = tf.cumsum(self.all_waiting, exclusive=True)  # In `_by_length`.

    def read_all(
        self, read: Callable[[GraphBatch], Columns], specs: dict[str, tf.TensorSpec]
    ) -> Columns:
        """Calls `read` on every batch, several at a time, and joins its results end to end.

        A loop that reads variables runs its iterations one after another, whatever its
        `parallel_iterations`. So the batches are dealt out to several loops, which run at once.

        Args:
            read: The network, on one batch.
            specs: What `read` returns. The first dimension of each is unknown.
        """
        states = self._states()
        shares = [states[first::BATCHES_IN_FLIGHT] for first in range(BATCHES_IN_FLIGHT)]
        parts = [self._read_in_turn(share, read, specs) for share in shares]
        return {name: tf.concat([part[name] for part in parts], axis=0) for name in specs}

    def _states(self) -> tf.Tensor:
        """[batches, max_length + 1]: what is waiting before each batch."""

        def is_unfinished(waiting: tf.Tensor, states: tf.TensorArray) -> tf.Tensor:
            return self.longest(waiting) > 0

        def skip_batch(waiting: tf.Tensor, states: tf.TensorArray) -> tuple:
            _, left = self.next_batch(waiting)
            return left, states.write(states.size(), waiting)

        empty = tf.TensorArray(tf.int32, 0, dynamic_size=True, element_shape=self._lengths.shape)
        _, states = tf.while_loop(is_unfinished, skip_batch, (self.all_waiting, empty))
        return states.stack()

    def _read_in_turn(
        self,
        states: tf.Tensor,
        read: Callable[[GraphBatch], Columns],
        specs: dict[str, tf.TensorSpec],
    ) -> Columns:
        count = tf.shape(states)[0]

        def read_batch(number: tf.Tensor, found: dict[str, tf.TensorArray]) -> tuple:
            batch, _ = self.next_batch(states[number])
            results = read(batch)
            found = {name: each.write(number, results[name]) for name, each in found.items()}
            return number + 1, found

        empty = {
            name: tf.TensorArray(spec.dtype, count, infer_shape=False, element_shape=spec.shape)
            for name, spec in specs.items()
        }
        _, found = tf.while_loop(lambda number, _: number < count, read_batch, (0, empty))
        return {name: each.concat() for name, each in found.items()}

    def longest(self, waiting: tf.Tensor, room: tf.Tensor | int = tf.int32.max) -> tf.Tensor:
        """The length of the longest waiting window that fits in `room`, or 0."""
        fits = (waiting > 0) & (self._lengths <= room)
        return tf.reduce_max(tf.where(fits, self._lengths, 0))

    def next_batch(self, waiting: tf.Tensor) -> tuple[GraphBatch, tf.Tensor]:
        """The next batch, and what is still waiting after it."""
        shape = self._shape(waiting)
        placed, waiting = self._fill(waiting, shape[0], shape[1])
        members, lengths, starts = tf.unstack(placed, 3, axis=1)
        padding_mask = tf.sequence_mask(lengths, dtype=tf.int32)
        token_ids = tf.gather(self._windows, members).to_tensor()
        cells = starts[:, None] + tf.range(tf.shape(token_ids)[1])
        tokens = tf.reshape(tf.range(tf.size(token_ids)), tf.shape(token_ids))
        # Counted from 1, so that padding adds nothing and an empty cell ends as -1.
        flat = tf.scatter_nd(
            (cells * padding_mask)[..., None], (tokens + 1) * padding_mask, [shape[0] * shape[1]]
        )
        layout = tf.reshape(flat - 1, (shape[0], shape[1]))
        return GraphBatch(members, token_ids, padding_mask, layout), waiting

    def _shape(self, waiting: tf.Tensor) -> tf.Tensor:
        longest = tf.cast(self.longest(waiting), tf.float32)
        tokens = tf.reduce_sum(tf.cast(waiting * self._lengths, tf.float32))
        choices = [
            tf.gather(shapes.sizes, shapes.cheapest(longest, tokens, tf.experimental.numpy))
            for shapes in (self._on_cpu, self._on_gpu)
        ]
        # DeviceIndex gives the kind of device that it is placed on when the model is loaded, and
        # TensorFlow places an operation on the GPU if there is one.
        return tf.gather(choices, tf.raw_ops.DeviceIndex(device_names=["CPU", "GPU"]))

    def _fill(
        self, waiting: tf.Tensor, row_count: tf.Tensor, row_length: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """[B, 3]: each window's index, its length and its first cell. Also what is left waiting."""

        def has_room(placed: tf.Tensor, waiting: tf.Tensor, cell: tf.Tensor) -> tf.Tensor:
            return (cell < row_count * row_length) & (self.longest(waiting, row_length) > 0)

        def place_one(placed: tf.Tensor, waiting: tf.Tensor, cell: tf.Tensor) -> tuple:
            room = row_length - cell % row_length
            length = self.longest(waiting, room)
            waiting -= tf.one_hot(length, tf.size(waiting), dtype=tf.int32)
            window = self._by_length[self._firsts[length] + waiting[length]]
            placed = tf.concat([placed, [[window, length, cell]]], axis=0)
            has_more = self.longest(waiting, room - length) > 0
            stays = has_more & (self._on_cpu.windows_in_row > 1)
            return placed, waiting, cell + tf.where(stays, length, room)

        start = (tf.zeros((0, 3), tf.int32), waiting, 0)
        invariants = (tf.TensorShape((None, 3)), waiting.shape, tf.TensorShape(()))
        placed, waiting, _ = tf.while_loop(has_room, place_one, start, invariants)
        return placed, waiting
