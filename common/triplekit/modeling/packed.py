"""A network as it is trained: on batches that come with a layout."""

from typing import Any

import keras

from triplekit.modeling.network import Tensors, TripleNetwork
from triplekit.modeling.tensors import Tensor


class PackedNetwork(keras.Model):
    """Takes `network`'s inputs and a `layout`, and gives `network`'s outputs with less padding.

    Args:
        network: The model, whose weights it shares.
    """

    def __init__(self, network: TripleNetwork) -> None:
        super().__init__(name=f"packed_{network.name}")
        self.network = network
        self.term_means = network.term_means  # Keras leaves a nested model's metrics out.
        self.built = True

    def call(self, inputs: Tensors, training: bool = False) -> Tensors:
        tokens = self.network.encoder(
            inputs["token_ids"], inputs["padding_mask"], inputs["layout"], training=training
        )
        return self.network.outputs_from(tokens, inputs, training)

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> Tensor:
        return self.network.compute_loss(x, y, y_pred)
