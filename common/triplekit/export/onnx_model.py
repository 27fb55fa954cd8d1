"""Converting a run's network and decoder to ONNX."""

import logging
import tempfile
from pathlib import Path

import onnx
import tensorflow as tf
import tf2onnx
from onnxruntime import quantization

from triplekit.inference.runner import BatchFunction
from triplekit.modeling.network import Tensors
from triplekit.modeling.rows import unpacked_layout

_OPSET = 18
_INPUTS = (
    tf.TensorSpec((None, None), tf.int32, "token_ids"),
    tf.TensorSpec((None, None), tf.int32, "padding_mask"),
    tf.TensorSpec((), tf.float32, "threshold"),
)


def write_onnx(function: BatchFunction, path: Path, precision: str) -> None:
    """Writes the model that docs/export.md describes.

    Args:
        function: The run's network in float32, without XLA.
        path: The file to write.
        precision: "float32", or "int8" for the large matrix products.
    """

    def from_windows(
        token_ids: tf.Tensor, padding_mask: tf.Tensor, threshold: tf.Tensor
    ) -> Tensors:
        return function.graph(token_ids, padding_mask, unpacked_layout(padding_mask), threshold)

    logging.getLogger("tf2onnx").setLevel(logging.ERROR)
    traced = tf.function(from_windows, autograph=False)
    model, _ = tf2onnx.convert.from_function(traced, _INPUTS, opset=_OPSET)
    if precision == "float32":
        onnx.save(model, path)
        return
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        exact = Path(folder) / path.name
        onnx.save(model, exact)
        quantization.quantize_dynamic(exact, path, ["MatMul"], per_channel=True)
