"""The training step, on one device or on several."""

from typing import Any

import tensorflow as tf

from triplekit.modeling.narrow import ForTraining
from triplekit.modeling.network import Tensors, TripleNetwork
from triplekit.modeling.packed import PackedNetwork
from triplekit.modeling.rows import Rows, find_cells, pack, unpack
from triplekit.training.block_gradients import DifferentiableBlock
from triplekit.training.optimizer import Kernels, ScaledAdamW, update_weight


class CompiledTraining(PackedNetwork):
    """A network ready for `fit`, whose step is made of small XLA programs.

    One program for the whole step would take a minute to compile for each shape. Here one block
    stands for all, forwards and backwards, and one update for all the weights of a size. Only the
    heads and the loss are compiled again for windows of another length.

    Args:
        network: The model to train.
        optimizer: Its optimizer.
        products: How the transformer blocks multiply.
        xla: Whether to use XLA.
    """

    def __init__(
        self, network: TripleNetwork, optimizer: ScaledAdamW, products: ForTraining, xla: bool
    ) -> None:
        super().__init__(network)
        self.compile(optimizer=optimizer, jit_compile=False, auto_scale_loss=False)
        optimizer.build(network.trainable_weights)

        def compiled(function: Any) -> Any:
            return tf.function(function, jit_compile=xla, autograph=False)

        self._run_block = DifferentiableBlock(network.encoder, products, xla)
        self._compiled_top = compiled(self._differentiate_top)
        self._compiled_update = compiled(update_weight)

    @tf.autograph.experimental.do_not_convert
    def train_step(self, data: tuple[Tensors, Tensors]) -> Tensors:
        losses, gradients = self.differentiate(*data)
        self.apply(gradients)
        for metric in self.metrics:
            metric.update_state(losses[metric.name])
        return self.get_metrics_result()

    def differentiate(self, inputs: Tensors, targets: Tensors) -> tuple[Tensors, list[tf.Tensor]]:
        """The terms of the loss, and this device's share of each trainable weight's gradient."""
        encoder = self.network.encoder
        rows = pack(inputs["token_ids"], inputs["layout"])
        with tf.GradientTape() as tape:
            tokens = encoder.embed(rows, training=True)
            tokens = encoder.run_blocks(
                tokens, rows, True, encoder.block_weights(), self._run_block
            )
        losses, by_token, upper = self._compiled_top(tokens, rows, inputs, targets)
        lower = tape.gradient(tokens, self.network.trainable_weights, output_gradients=by_token)
        # Each weight lies either below the last block's output or above it.
        pairs = zip(lower, upper, strict=True)
        gradients = [above if below is None else below for below, above in pairs]
        return losses, [tf.convert_to_tensor(gradient) for gradient in gradients]

    def _differentiate_top(
        self, tokens: tf.Tensor, rows: Rows, inputs: Tensors, targets: Tensors
    ) -> tuple[Tensors, tf.Tensor, list[tf.Tensor | None]]:
        """For all that follows the blocks: the losses, and the gradients of tokens and weights."""
        network = self.network
        cells = find_cells(inputs["layout"], inputs["padding_mask"])
        with tf.GradientTape() as tape:
            tape.watch(tokens)
            windows = unpack(network.encoder.finish(tokens, rows), cells)
            outputs = network.outputs_from(windows, inputs, training=True)
            losses = network.losses_of(inputs, targets, outputs)
            replicas = self.distribute_strategy.num_replicas_in_sync
            share = self.optimizer.scale_loss(losses["loss"] / replicas)
        by_token, by_weight = tape.gradient(share, (tokens, network.trainable_weights))
        return losses, tf.convert_to_tensor(by_token), by_weight

    def apply(self, gradients: list[tf.Tensor]) -> None:
        """Every device takes the same step, with the sum of all their shares.

        So an overflow on any one device is seen by all, and clipping sees the whole gradient.
        """
        if self.distribute_strategy.num_replicas_in_sync == 1:
            kernels = Kernels(tf.linalg.global_norm, self._update_weight)
            self.optimizer.apply(gradients, kernels=kernels)
            return

        def on_all_devices(strategy: tf.distribute.Strategy, shares: list) -> None:
            weights = [weight.value for weight in self.network.trainable_weights]
            pairs = list(zip(shares, weights, strict=True))
            sums = strategy.extended.batch_reduce_to("SUM", pairs)
            # `update` calls this once for each device, where each variable is that device's copy.
            strategy.extended.update(weights[0], lambda _, own: self.optimizer.apply(own), (sums,))

        tf.distribute.get_replica_context().merge_call(on_all_devices, (gradients,))

    def _update_weight(self, weight: Any, momentum: Any, velocity: Any, *arguments: Any) -> None:
        self._compiled_update(weight.value, momentum.value, velocity.value, *arguments)
