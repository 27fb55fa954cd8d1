"""keras-hub backbones behind one call, whatever inputs and outputs their family has."""

from typing import Any

import keras
import keras_hub

from triplekit import pretrained
from triplekit.errors import InputError


def load_backbone(name: str, dropout: float) -> keras.Model:
    """A pretrained backbone from a hub id or a folder."""
    backbone_type = getattr(keras_hub.models, pretrained.FAMILIES[pretrained.describe(name)["family"]])
    folder = pretrained.weights_folder(name)
    try:
        return backbone_type.from_preset(str(folder), dropout=dropout)
    except Exception as error:  # safetensors and keras-hub raise errors of many kinds.
        raise InputError(f"The weights of the backbone {name} could not be loaded: {error}") from error


def build_backbone(description: dict[str, Any], dropout: float = 0.0) -> keras.Model:
    """A backbone with random weights, from what `pretrained.describe` returns."""
    arguments = dict(description)
    return getattr(keras_hub.models, pretrained.FAMILIES[arguments.pop("family")])(**arguments, dropout=dropout)


def run_backbone(backbone: keras.Model, token_ids: Any, padding_mask: Any) -> Any:
    """[B, L] ids and mask -> [B, L, H] token vectors."""
    inputs = {"token_ids": token_ids, "padding_mask": padding_mask}
    if "segment_ids" in backbone.input:
        inputs["segment_ids"] = keras.ops.zeros_like(token_ids)
    if hasattr(backbone, "pooled_dense"):
        backbone.pooled_dense.trainable = False  # Its output is not used, so it would get no gradient.
    outputs = backbone(inputs)
    return outputs["sequence_output"] if isinstance(outputs, dict) else outputs
