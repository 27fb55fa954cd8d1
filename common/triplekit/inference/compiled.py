"""A network as a TensorFlow function over windows: the encoder and heads under XLA, and the decoder around them."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import tensorflow as tf

from triplekit.modeling.network import Tensors, TripleNetwork

TOKENS = tf.TensorSpec((None, None), tf.int32)
_VECTOR = tf.TensorSpec((None,), tf.int32)
# XLA compiles once for each shape, so a batch is padded to one of these lengths, and to 1, 4 or all of its rows.
_LENGTHS = (16, 24, 32, 40, 48, 64, 80, 96, 128, 192, 256, 384)


class CompiledNetwork:
    """`Extractor` and the SavedModel both sort windows, longest first, and call `read_batch` until none is left."""

    def __init__(self, network: TripleNetwork, max_length: int, xla: bool = True) -> None:
        self._network = network
        self._lengths = [*(length for length in _LENGTHS if length < max_length), max_length]
        self._batch_tokens = 16384 if tf.config.list_logical_devices("GPU") else 1024
        self._encode = tf.function(network.encode, input_signature=[TOKENS, TOKENS], jit_compile=xla, autograph=False)
        signature = [_VECTOR, _VECTOR, _VECTOR, tf.TensorSpec((), tf.float32)]
        self.read_batch = tf.function(self._read_batch, input_signature=signature, autograph=False)

    def _read_batch(self, token_ids: tf.Tensor, starts: tf.Tensor, lengths: tf.Tensor, threshold: tf.Tensor) -> Tensors:
        """Reads the first windows, as many as fill a batch. Each lies in `token_ids` at its start, for its length.

        Returns `overflow` for each window read, and for each triple found its `window`, `spans`, `relation`, `score`
        and `types`.
        """
        steps = tf.constant(self._lengths)
        length = steps[tf.searchsorted(steps, lengths[:1])[0]]
        full = tf.maximum(1, self._batch_tokens // length)
        count = tf.minimum(full, tf.size(lengths))
        spare_rows = [[0, tf.where(count == 1, 1, tf.where(count <= 4, tf.minimum(4, full), full)) - count]]
        mask = tf.sequence_mask(tf.pad(lengths[:count], spare_rows), length, tf.int32)
        batch = mask * tf.gather(token_ids, mask * (tf.pad(starts[:count], spare_rows)[:, None] + tf.range(length)))
        decoded = self._network.extract(batch, mask, threshold, self._encode)
        decoded.setdefault("types", tf.zeros_like(decoded["spans"][..., :2]))
        filled = tf.cast(tf.where(decoded["score"][:count] > 0), tf.int32)
        triples = {name: tf.gather_nd(decoded[name], filled) for name in ("spans", "relation", "score", "types")}
        return {**triples, "window": filled[:, 0], "overflow": decoded["overflow"][:count]}

    def read(
        self, windows: Sequence[Sequence[int]], threshold: float
    ) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
        """Yields the indices of each batch's windows, with what `read_batch` returns for them."""
        lengths = np.array([len(window) for window in windows], "int32")
        starts = np.cumsum(lengths, dtype="int32") - lengths
        token_ids = tf.constant(np.fromiter(itertools.chain.from_iterable(windows), "int32"))
        waiting = np.argsort(-lengths, kind="stable")
        while len(waiting):
            results = self.read_batch(token_ids, starts[waiting], lengths[waiting], np.float32(threshold))
            members, waiting = np.split(waiting, [results["overflow"].shape[0]])
            yield members, {name: tensor.numpy() for name, tensor in results.items()}

    def warm_up(self, threshold: float) -> None:
        """Compiles every shape now."""
        for length in self._lengths:
            for rows in (1, 4, self._batch_tokens // length):
                list(self.read([[0] * length] * rows, threshold))
