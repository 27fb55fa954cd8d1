"""Starting TensorFlow with the settings that suit triplekit, and without its start-up messages."""

import os
import re
import sys
import tempfile

from triplekit.errors import TriplekitError

# Its libraries write these to the file descriptor while they load, before any log level applies.
_NOISE = re.compile(r"I\d{4} |WARNING: All log messages before absl")


def start_tensorflow() -> None:
    """Call this before importing anything that imports Keras."""
    # Or TensorFlow takes nearly all of a GPU's memory. It reads this when it first uses the GPU.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    if "tensorflow" not in sys.modules:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        # XLA does the heavy work. oneDNN would only keep memory for each new shape in the decoder.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
        # Or each step asks the system for its memory anew.
        os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
        os.environ["KERAS_BACKEND"] = "tensorflow"
        _import_quietly()
    import keras

    if keras.backend.backend() != "tensorflow":
        raise TriplekitError(
            f"Keras runs on {keras.backend.backend()}. "
            "Set KERAS_BACKEND=tensorflow before importing it."
        )


def _import_quietly() -> None:
    sys.stderr.flush()
    stderr = os.dup(2)
    with tempfile.TemporaryFile("w+", errors="replace") as captured:
        os.dup2(captured.fileno(), 2)
        try:
            import tensorflow  # noqa: F401
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
            captured.seek(0)
            sys.stderr.writelines(line for line in captured if not _NOISE.match(line))
