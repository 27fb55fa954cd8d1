"""The training step, on one device or on several."""

import keras
import tensorflow as tf

from triplekit.modeling.network import Tensors, TripleNetwork


def compile_step(network: TripleNetwork, optimizer: keras.Optimizer, xla: bool) -> None:
    """Prepares `network.fit`, with the gradients and the update as two XLA programs.

    The update does not depend on a batch's shape, so it is compiled once. On several devices it has to stay outside
    XLA, which cannot hold the exchange of gradients.
    """
    replicas = tf.distribute.get_strategy().num_replicas_in_sync
    if (
        optimizer.global_clipnorm
    ):  # Keras clips each device's share of the gradient before it adds them up.
        optimizer.global_clipnorm /= replicas
    network.compile(optimizer=optimizer, jit_compile=False)
    optimizer, weights = (
        network.optimizer,
        network.trainable_weights,
    )  # With float16, Keras wraps the optimizer.
    optimizer.build(weights)

    @tf.function(jit_compile=xla, autograph=False)
    def differentiate(inputs: Tensors, targets: Tensors) -> tuple[Tensors, list[tf.Tensor]]:
        with tf.GradientTape() as tape:
            losses = network.losses_of(inputs, targets, network(inputs, training=True))
            share = optimizer.scale_loss(losses["loss"] / replicas)
        # Adam would square an embedding's sparse gradient without summing repeated tokens, and inflate their steps.
        # That gradient also has the batch's shape, for which the update would be compiled again.
        return losses, [
            tf.convert_to_tensor(gradient) for gradient in tape.gradient(share, weights)
        ]

    update = (
        tf.function(optimizer.apply, jit_compile=xla, autograph=False)
        if replicas == 1
        else optimizer.apply
    )

    def train_step(batch: tuple[Tensors, Tensors]) -> Tensors:
        losses, gradients = differentiate(*batch)
        update(gradients)
        for metric in network.metrics:
            metric.update_state(losses[metric.name])
        return network.get_metrics_result()

    network.train_step = train_step
