"""Predicting with an ONNX export, which needs neither TensorFlow nor Keras."""

from pathlib import Path

import numpy as np

from triplekit.errors import InputError, TriplekitError
from triplekit.inference.batching import Arrays, Batch, WindowReader
from triplekit.inference.shapes import Shapes

_BATCH_TOKENS = 1024
_BATCH_OVERHEAD = 16  # Tokens.


def load_onnx_reader(path: Path, max_length: int) -> WindowReader:
    """The model as a reader of windows.

    Args:
        path: The file model.onnx.
        max_length: The most tokens in a window.
    """
    try:
        import onnxruntime
    except ImportError as error:
        raise TriplekitError(
            'An ONNX export needs ONNX Runtime. Install it with: pip install "triplekit[onnx]"'
        ) from error
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Threads that spin while they wait would take the cores from the other batch in flight.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors have no base class of their own.
        raise InputError(f"{path} cannot be loaded ({error}). Export it again.") from error
    names = [output.name for output in session.get_outputs()]

    def run_batch(batch: Batch, threshold: float) -> Arrays:
        inputs = {
            "token_ids": batch.token_ids,
            "padding_mask": batch.padding_mask,
            "threshold": np.array(threshold, "float32"),
        }
        return dict(zip(names, session.run(names, inputs), strict=True))

    # Nothing is compiled for a shape, so windows of like length share a batch, one to a row.
    lengths = [length for length in (16, 32, 64, 128) if length < max_length]
    sizes = tuple((max(1, _BATCH_TOKENS // length), length) for length in (*lengths, max_length))
    return WindowReader(run_batch, Shapes(sizes, _BATCH_OVERHEAD, windows_in_row=1))
