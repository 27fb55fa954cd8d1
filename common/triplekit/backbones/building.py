"""Backbones behind one call, whatever inputs and outputs their family has."""

from typing import Any

import keras
import keras_hub

from triplekit.backbones import pretrained
from triplekit.backbones.lstm import LSTMBackbone
from triplekit.errors import InputError
from triplekit.recipe import LSTM


def load_backbone(name: str, dropout: float) -> keras.Model:
    """A pretrained backbone from a hub id or a folder."""
    backbone_type = getattr(
        keras_hub.models, pretrained.FAMILIES[pretrained.describe(name)["family"]]
    )
    folder = pretrained.weights_folder(name)
    try:
        return backbone_type.from_preset(str(folder), dropout=dropout)
    except Exception as error:  # safetensors and keras-hub raise errors of many kinds.
        raise InputError(
            f"The weights of the backbone {name} could not be loaded: {error}"
        ) from error


def build_backbone(description: dict[str, Any], dropout: float = 0.0) -> keras.Model:
    """A backbone with random weights, from what `pretrained.describe` returns."""
    arguments = dict(description)
    family = arguments.pop("family")
    backbone_type = (
        LSTMBackbone if family == LSTM else getattr(keras_hub.models, pretrained.FAMILIES[family])
    )
    return backbone_type(**arguments, dropout=dropout)


def transformer_blocks(backbone: keras.Model) -> list[keras.Layer]:
    """In order. The last one's output is the backbone's."""
    return list(getattr(backbone, "transformer_layers", []))


def backbone_inputs(backbone: keras.Model, token_ids: Any, padding_mask: Any) -> dict[str, Any]:
    inputs = {"token_ids": token_ids, "padding_mask": padding_mask}
    return (
        {**inputs, "segment_ids": keras.ops.zeros_like(token_ids)}
        if "segment_ids" in backbone.input
        else inputs
    )


def run_backbone(backbone: keras.Model, token_ids: Any, padding_mask: Any) -> Any:
    """[B, L] ids and mask -> [B, L, H] token vectors."""
    if hasattr(backbone, "pooled_dense"):
        backbone.pooled_dense.trainable = (
            False  # Its output is not used, so it would get no gradient.
        )
    outputs = backbone(backbone_inputs(backbone, token_ids, padding_mask))
    return outputs["sequence_output"] if isinstance(outputs, dict) else outputs
