"""The tf.data pipeline: step numbers in, batches with fresh negatives out.

The batches are made ahead of the training step.
"""

import tensorflow as tf

from triplekit.training.batches import Batch, Batches


def batch_specs(batch: Batch) -> tuple[dict, dict]:
    """The form of every batch. Sizes that vary are left open, so that a step is traced once."""
    return tf.nest.map_structure(
        lambda array: tf.TensorSpec((None, None, *array.shape[2:]), array.dtype), batch
    )


def batch_dataset(
    batches: Batches, first_step: int, stop_step: int, replicas: int = 1
) -> tf.data.Dataset:
    """Each batch gets the empty rows that let `replicas` devices share it equally."""
    specs = batch_specs(batches[first_step])
    flat_specs = tf.nest.flatten(specs)

    def load(step: tf.Tensor) -> Batch:
        dtypes = [spec.dtype for spec in flat_specs]
        tensors = tf.numpy_function(
            lambda step: tf.nest.flatten(batches.padded(int(step), replicas)), [step], dtypes
        )
        shaped = [
            tf.ensure_shape(tensor, spec.shape)
            for tensor, spec in zip(tensors, flat_specs, strict=True)
        ]
        return tf.nest.pack_sequence_as(specs, shaped)

    options = tf.data.Options()
    # Its thread naps for up to a minute, and the end of each epoch would wait for it.
    options.autotune.enabled = False
    steps = tf.data.Dataset.range(first_step, stop_step).with_options(options)
    return steps.map(tf.autograph.experimental.do_not_convert(load)).prefetch(4)
