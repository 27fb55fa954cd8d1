"""Backbones behind one call, whatever inputs and outputs their family has."""

from typing import Any

import keras
import keras_hub

from triplekit.backbones import pretrained
from triplekit.backbones.checkpoint import find_checkpoint
from triplekit.backbones.lstm import LSTMBackbone
from triplekit.backbones.porting import port_weights
from triplekit.recipe import LSTM


def load_backbone(name: str, dropout: float) -> keras.Model:
    """A pretrained backbone.

    Args:
        name: A folder, or a hub id with an optional @REVISION.
        dropout: The rate in training.
    """
    description = pretrained.describe(name)
    backbone = build_backbone(description, dropout)
    port_weights(find_checkpoint(name), backbone, description["family"])
    return backbone


def build_backbone(description: dict[str, Any], dropout: float = 0.0) -> keras.Model:
    """A backbone with random weights.

    Args:
        description: What `pretrained.describe` or `describe_lstm` returns.
        dropout: The rate in training.
    """
    arguments = dict(description)
    family = arguments.pop("family")
    if family == LSTM:
        return LSTMBackbone(**arguments, dropout=dropout)
    arguments.pop("layer_norm_epsilon", None)
    backbone_type = getattr(keras_hub.models, pretrained.FAMILIES[family])
    backbone = backbone_type(**arguments, dropout=dropout)
    set_epsilon(backbone, description)
    return backbone


def set_epsilon(backbone: keras.Model, description: dict[str, Any]) -> None:
    """Sets the layer norms' epsilon, for which keras-hub's backbones take no argument.

    Args:
        backbone: The encoder reads the attributes that are set on it.
        description: One without an epsilon keeps keras-hub's, as runs of format 1 did.
    """
    epsilon = description.get("layer_norm_epsilon")
    if epsilon is None:
        return
    backbone.embeddings_layer_norm.epsilon = epsilon
    for block in backbone.transformer_layers:
        block.layer_norm_epsilon = epsilon
