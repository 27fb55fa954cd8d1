"""Copies weights from the layout of transformers into a keras-hub backbone.

keras-hub's own converters insist on a pooler, a prefix and safetensors, and leave out RoBERTa's
segment embedding.
"""

import re

import keras
import numpy as np

from triplekit.backbones.checkpoint import Checkpoint
from triplekit.backbones.weight_files import read_weights
from triplekit.errors import InputError

_WORDS = "embeddings.word_embeddings.weight"
_POSITIONS = "embeddings.position_embeddings.weight"
_SEGMENTS = "embeddings.token_type_embeddings.weight"
# The end of a variable's path in keras-hub, and the weight's name in transformers.
_EMBEDDINGS = {
    "token_embedding/embeddings": _WORDS,
    "position_embedding/embeddings": _POSITIONS,
    "segment_embedding/embeddings": _SEGMENTS,
    "embeddings_layer_norm/gamma": "embeddings.LayerNorm.weight",
    "embeddings_layer_norm/beta": "embeddings.LayerNorm.bias",
    "pooled_dense/kernel": "pooler.dense.weight",
    "pooled_dense/bias": "pooler.dense.bias",
}
# A layer of a keras-hub block, and its names in BERT or RoBERTa, and in DistilBERT.
_BLOCK_LAYERS = {
    "query": ("attention.self.query", "attention.q_lin"),
    "key": ("attention.self.key", "attention.k_lin"),
    "value": ("attention.self.value", "attention.v_lin"),
    "attention_output": ("attention.output.dense", "attention.out_lin"),
    "self_attention_layer_norm": ("attention.output.LayerNorm", "sa_layer_norm"),
    "feedforward_intermediate_dense": ("intermediate.dense", "ffn.lin1"),
    "feedforward_output_dense": ("output.dense", "ffn.lin2"),
    "feedforward_layer_norm": ("output.LayerNorm", "output_layer_norm"),
}
_KINDS = {"kernel": "weight", "gamma": "weight", "beta": "bias"}
# Whatever stands before this is the prefix of a task's model, such as "bert.".
_ENCODER_NAME = re.compile(r"\b(embeddings|pooler|encoder\.layer|transformer\.layer)\..*")


def port_weights(checkpoint: Checkpoint, backbone: keras.Model, family: str) -> None:
    """Assigns each array as it arrives. Those of a task's head are passed over.

    Args:
        checkpoint: Where the weights are.
        backbone: The keras-hub backbone to fill.
        family: Its key in `pretrained.FAMILIES`.
    """
    name = checkpoint.name
    positions = checkpoint.read_config()["max_position_embeddings"]
    unused_positions = positions - backbone.max_sequence_length  # RoBERTa's first rows.
    variables = {_saved_name(variable.path, family): variable for variable in backbone.weights}
    seen = set()
    first_segment = None
    for full_name, array in read_weights(checkpoint):
        key = _encoder_name(full_name)
        if key == _POSITIONS:
            array = array[unused_positions:]
        elif key == _SEGMENTS:
            first_segment = array[0].astype("float32")
        if key not in variables:
            continue
        if key in seen:
            raise InputError(f"The backbone {name} holds two encoders. Save one of them alone.")
        seen.add(key)
        variable = variables[key]
        values = _arranged(key, array, variable)
        if values is None:
            raise InputError(
                f"The weights of {name} do not match its configuration: {full_name} is "
                f"{array.dtype} of shape {array.shape}, which cannot fill {tuple(variable.shape)}."
            )
        variable.assign(values)
    # No model reads the pooler's output.
    if missing := [key for key in variables if key not in seen and "pooler" not in key]:
        raise InputError(
            f"The weights of {name} do not match its configuration: they lack {missing[0]}."
        )
    if "roberta" in family and first_segment is not None:
        # keras-hub's RoBERTa has no segments. Every token is in the first, so add that.
        variables[_POSITIONS].assign_add(first_segment)


def _saved_name(path: str, family: str) -> str:
    *_, layer, kind = path.split("/")
    block = re.search(r"transformer_layer_(\d+)/", path)
    if not block:
        return _EMBEDDINGS[f"{layer}/{kind}"]
    in_bert, in_distilbert = _BLOCK_LAYERS[layer]
    kind = _KINDS.get(kind, kind)
    if family == "distilbert":
        return f"transformer.layer.{block[1]}.{in_distilbert}.{kind}"
    return f"encoder.layer.{block[1]}.{in_bert}.{kind}"


def _encoder_name(full_name: str) -> str:
    """A weight's name without its prefix, and with today's names for a layer norm's two parts."""
    match = _ENCODER_NAME.search(full_name)
    if not match:
        return ""
    layer, _, kind = match[0].rpartition(".")
    return f"{layer}.{_KINDS.get(kind, kind)}"


def _arranged(key: str, array: np.ndarray, variable: keras.Variable) -> np.ndarray | None:
    """The array in the variable's shape, or None if it does not fit."""
    shape = tuple(variable.shape)
    if "float" not in array.dtype.name:
        return None
    if key == _SEGMENTS:
        array = np.resize(array, (shape[0], array.shape[-1]))  # Only the first row is ever used.
    elif variable.name == "kernel":
        array = array.T
    is_split_into_heads = "attention" in key and array.size == np.prod(shape)
    if array.shape != shape and not is_split_into_heads:
        return None
    return np.ascontiguousarray(array, "float32").reshape(shape)
