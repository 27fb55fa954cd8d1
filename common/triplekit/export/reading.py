"""The SavedModel's loop, which packs windows into batches and runs the network on each."""

import tensorflow as tf

from triplekit.export.packing import GraphBatch, GraphPacker
from triplekit.inference.runner import BatchFunction
from triplekit.inference.shapes import Shapes
from triplekit.modeling.network import Tensors
from triplekit.run_config import RunConfig

# What is kept of each triple, and the windows that met a limit of the decoder.
_COLUMNS = {
    "window": tf.TensorSpec((None,), tf.int32),
    "spans": tf.TensorSpec((None, 4), tf.int32),
    "relation": tf.TensorSpec((None,), tf.int32),
    "score": tf.TensorSpec((None,), tf.float32),
    "types": tf.TensorSpec((None, 2), tf.int32),
    "crowded": tf.TensorSpec((None,), tf.int32),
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

    def read(batch: GraphBatch) -> Tensors:
        members, *inputs = batch
        results = function.graph(*inputs, tf.constant(threshold, tf.float32))
        results["window"] = tf.gather(members, results["window"])
        results["crowded"] = tf.boolean_mask(members, results["overflow"])
        return results

    found = packer.read_all(read, _COLUMNS)
    is_crowded = tf.math.bincount(found.pop("crowded"), minlength=tf.size(lengths)) > 0
    return found, fits & ~is_crowded
