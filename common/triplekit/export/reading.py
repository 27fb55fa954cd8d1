"""The SavedModel's loop, which packs windows into batches and runs the network on each."""

import tensorflow as tf

from triplekit.export.packing import GraphPacker
from triplekit.inference.batching import BATCHES_IN_FLIGHT
from triplekit.inference.runner import BatchFunction
from triplekit.inference.shapes import Shapes
from triplekit.modeling.network import Tensors
from triplekit.run_config import RunConfig

# What is kept of each triple, with its type and its shape.
_COLUMNS = {
    "window": (tf.int32, ()),
    "spans": (tf.int32, (4,)),
    "relation": (tf.int32, ()),
    "score": (tf.float32, ()),
    "types": (tf.int32, (2,)),
}


def read_windows(
    windows: tf.RaggedTensor, function: BatchFunction, config: RunConfig
) -> tuple[Tensors, tf.Tensor]:
    """The columns of the [N] triples, with the network's own scores, and [B] flags.

    A flag is false for a window that is too long to be read, or that met a limit of the decoder.

    Args:
        windows: [B, tokens] token ids, with the special ones.
        function: The network, on one batch.
        config: The run's configuration.
    """
    max_length = config.windowing.max_length
    lengths = tf.cast(windows.row_lengths(), tf.int32)
    fits = lengths <= max_length
    shapes = [Shapes.of(config.backbone, max_length, on_gpu) for on_gpu in (False, True)]
    packer = GraphPacker(windows, tf.where(fits, lengths, 0), max_length, *shapes)
    threshold = config.calibration.network_score(config.threshold)

    def is_unfinished(waiting: tf.Tensor, *_: object) -> tf.Tensor:
        return packer.longest(waiting) > 0

    def read_batch(
        waiting: tf.Tensor, found: dict[str, tf.TensorArray], overflow: tf.Tensor
    ) -> tuple:
        (members, *batch), waiting = packer.next_batch(waiting)
        results = function.graph(*batch, tf.constant(threshold, tf.float32))
        results["window"] = tf.gather(members, results["window"])
        found = {name: each.write(each.size(), results[name]) for name, each in found.items()}
        overflow = tf.tensor_scatter_nd_update(overflow, members[:, None], results["overflow"])
        return waiting, found, overflow

    empty = {
        name: tf.TensorArray(
            dtype, 0, dynamic_size=True, infer_shape=False, element_shape=(None, *shape)
        )
        for name, (dtype, shape) in _COLUMNS.items()
    }
    start = (packer.all_waiting, empty, tf.zeros_like(lengths, tf.bool))
    _, found, overflow = tf.while_loop(
        is_unfinished, read_batch, start, parallel_iterations=BATCHES_IN_FLIGHT
    )
    return {name: each.concat() for name, each in found.items()}, fits & ~overflow
