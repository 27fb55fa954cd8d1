"""Writing a run as a SavedModel."""

import logging
import shutil
import tempfile
from pathlib import Path

from triplekit.errors import InputError
from triplekit.files import PathLike
from triplekit.inference.opening import open_run

logger = logging.getLogger(__name__)


def export(
    run: PathLike,
    out: PathLike,
    precision: str = "float32",
    threshold: float | None = None,
    xla: bool = True,
) -> Path:
    """Writes a SavedModel to the new folder `out`, with the run's tokenizer under assets.extra."""
    opened, out = open_run(run, precision, threshold), Path(out).expanduser()
    if precision != "float32" and not xla:
        raise InputError(f"--precision {precision} needs XLA. Leave one of it and --no-xla out.")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(
            f"{out} exists and is not an empty folder. Choose another --out, or remove it."
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    network = opened.load_network(xla)

    import tensorflow as tf

    from triplekit.export.signatures import ServingModule

    module = ServingModule(network, opened.config, opened.tokenizer)
    if module.wordpiece is None:
        logger.warning(
            "This backbone's tokenizer has no TensorFlow form, so the model takes token ids (serve_tokens)."
        )
    with tempfile.TemporaryDirectory(prefix=".partial.", dir=out.parent) as temporary:
        partial = Path(temporary) / "model"
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(module, str(partial), module.signatures(), options)
        (partial / "assets.extra").mkdir()
        shutil.copy(opened.folder.tokenizer_path, partial / "assets.extra")
        partial.replace(out)
    return out
