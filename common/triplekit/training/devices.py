"""Sharing each batch among a machine's GPUs."""

import logging

import tensorflow as tf

logger = logging.getLogger(__name__)


def choose_strategy(all_gpus: bool) -> tf.distribute.Strategy:
    """Without a GPU, virtual CPU devices stand in, if the caller has set any up."""
    if all_gpus:
        devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
        if len(devices) > 1:
            logger.info("Each batch is shared among %d devices.", len(devices))
            return tf.distribute.MirroredStrategy([device.name for device in devices])
        logger.warning("--all-gpus changes nothing here: TensorFlow sees fewer than two GPUs.")
    return tf.distribute.get_strategy()
