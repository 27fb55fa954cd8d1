"""Writing a run as a SavedModel."""

import dataclasses
import logging
import shutil
import tempfile
from pathlib import Path

from triplekit.errors import InputError
from triplekit.runtime import start_tensorflow
from triplekit.storage import RunFolder

logger = logging.getLogger(__name__)


def export(run: str | Path, out: str | Path, precision: str = "float32", threshold: float | None = None) -> Path:
    """Writes a SavedModel to the new folder `out`, with the run's tokenizer under assets.extra."""
    folder, out = RunFolder(run), Path(out).expanduser()
    config, tokenizer = folder.read_config(), folder.read_tokenizer()
    config = dataclasses.replace(config, threshold=threshold or config.threshold)
    folder.require_weights()
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists and is not an empty folder. Choose another --out, or remove it.")
    out.parent.mkdir(parents=True, exist_ok=True)
    start_tensorflow()

    import tensorflow as tf

    from triplekit.export.signatures import ServingModule
    from triplekit.modeling.weights import load_network

    module = ServingModule(load_network(folder, config, precision), config, tokenizer)
    if module.wordpiece is None:
        logger.warning("This backbone's tokenizer has no TensorFlow form, so the model takes token ids (serve_tokens).")
    with tempfile.TemporaryDirectory(prefix=".partial.", dir=out.parent) as temporary:
        partial = Path(temporary) / "model"
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(module, str(partial), module.signatures(), options)
        (partial / "assets.extra").mkdir()
        shutil.copy(folder.tokenizer_path, partial / "assets.extra")
        partial.replace(out)
    return out
