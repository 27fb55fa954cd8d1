"""A network as a TensorFlow function over windows: the encoder and heads under XLA, and the decoder around them."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import tensorflow as tf

from triplekit.inference.encoding import compiled_encode
from triplekit.inference.products import narrow_for_inference
from triplekit.modeling.network import Tensors, TripleNetwork
from triplekit.modeling.weights import load_network
from triplekit.storage import RunConfig, RunFolder

_VECTOR = tf.TensorSpec((None,), tf.int32)
# XLA compiles once for each shape, so a batch is padded to one of these lengths, and to one of these rows or to all.
_LENGTHS = (16, 24, 32, 40, 48, 56, 64, 80, 96, 128, 192, 256, 384)
_ROWS = (1, 2, 3, 4, 6, 8)
_FEW_WINDOWS = 64  # Up to here, a batch may leave rows unfilled rather than pad short windows to a long one's length.


class CompiledNetwork:
    """`Extractor` and the SavedModel both sort windows, longest first, and call `read_batch` until none is left."""

    def __init__(self, network: TripleNetwork, max_length: int, xla: bool = True) -> None:
        self.network = network
        self._lengths = [*(length for length in _LENGTHS if length < max_length), max_length]
        # The tokens in a full batch, and what a batch costs besides its tokens, counted in tokens.
        on_cpu = (512, 48) if network.backbone.hidden_dim >= 768 else (1024, 128)
        self._batch_tokens, self._overhead = (
            (16384, 4096) if tf.config.list_logical_devices("GPU") else on_cpu
        )
        self._encode = compiled_encode(network, xla)
        signature = [_VECTOR, _VECTOR, _VECTOR, tf.TensorSpec((), tf.float32)]
        self.read_batch = tf.function(self._read_batch, input_signature=signature, autograph=False)

    @classmethod
    def load(cls, run: RunFolder, config: RunConfig, precision: str, xla: bool) -> CompiledNetwork:
        network = load_network(run, config)
        if precision != "float32":
            narrow_for_inference(network.backbone, precision)
        return cls(network, config.windowing.max_length, xla)

    def _read_batch(
        self, token_ids: tf.Tensor, starts: tf.Tensor, lengths: tf.Tensor, threshold: tf.Tensor
    ) -> Tensors:
        """Reads the first windows, as many as fill a batch. Each lies in `token_ids` at its start, for its length.

        Returns `overflow` for each window read, and for each triple found its `window`, `spans`, `relation`, `score`
        and `types`.
        """
        steps = tf.constant(self._lengths)
        length = steps[tf.searchsorted(steps, lengths[:1])[0]]
        rows = self._rows(lengths, length)
        count = tf.minimum(rows, tf.size(lengths))
        spare_rows = [[0, rows - count]]
        mask = tf.sequence_mask(tf.pad(lengths[:count], spare_rows), length, tf.int32)
        batch = mask * tf.gather(
            token_ids, mask * (tf.pad(starts[:count], spare_rows)[:, None] + tf.range(length))
        )
        decoded = self.network.extract(batch, mask, threshold, self._encode)
        decoded.setdefault("types", tf.zeros_like(decoded["spans"][..., :2]))
        filled = tf.cast(tf.where(decoded["score"][:count] > 0), tf.int32)
        triples = {
            name: tf.gather_nd(decoded[name], filled)
            for name in ("spans", "relation", "score", "types")
        }
        return {**triples, "window": filled[:, 0], "overflow": decoded["overflow"][:count]}

    def _rows(self, lengths: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
        """A full batch or, of a few windows, the number of rows that reads real tokens at the least cost."""
        full = tf.maximum(1, self._batch_tokens // length)
        choices = tf.minimum(tf.stack([*_ROWS, full]), full)
        real_tokens = tf.gather(
            tf.cumsum(lengths[:full]), tf.minimum(choices, tf.size(lengths)) - 1
        )
        cheapest = choices[tf.argmax(real_tokens / (choices * length + self._overhead))]
        return tf.where(tf.size(lengths) <= _FEW_WINDOWS, cheapest, full)

    def read(
        self, windows: Sequence[Sequence[int]], threshold: float
    ) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
        """Yields the indices of each batch's windows, with what `read_batch` returns for them."""
        lengths = np.array([len(window) for window in windows], "int32")
        starts = np.cumsum(lengths, dtype="int32") - lengths
        token_ids = tf.constant(np.fromiter(itertools.chain.from_iterable(windows), "int32"))
        waiting = np.argsort(-lengths, kind="stable")
        while len(waiting):
            results = self.read_batch(
                token_ids, starts[waiting], lengths[waiting], np.float32(threshold)
            )
            members, waiting = np.split(waiting, [results["overflow"].shape[0]])
            yield members, {name: tensor.numpy() for name, tensor in results.items()}

    def batch_class(self, length: int) -> int:
        """Windows of one class share a batch at little cost in padding. The dearer a batch, the wider a class."""
        padded = next((step for step in self._lengths if step >= length), self._lengths[-1])
        return padded // (self._overhead // 6)

    def warm_up(self, threshold: float) -> None:
        """Compiles every shape now."""
        for length in self._lengths:
            full = max(1, self._batch_tokens // length)
            for rows in {min(rows, full) for rows in (*_ROWS, full)}:
                list(self.read([[0] * length] * rows, threshold))
