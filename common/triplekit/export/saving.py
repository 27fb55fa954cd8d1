"""Writing a run as a SavedModel."""

import logging
import shutil
from pathlib import Path

from triplekit.errors import InputError
from triplekit.files import PathLike
from triplekit.inference.opening import OpenRun, open_run
from triplekit.outputs import FolderKind, output_path, writing

logger = logging.getLogger(__name__)

_ENTRIES = ("saved_model.pb", "fingerprint.pb", "variables", "assets", "assets.extra")
_SAVED_MODEL = FolderKind("a SavedModel", owns=lambda name: name in _ENTRIES)


def export(
    run: PathLike,
    out: PathLike,
    precision: str = "float32",
    threshold: float | None = None,
    xla: bool = True,
    *,
    overwrite: bool = False,
) -> Path:
    """Writes a SavedModel, with the run's tokenizer under assets.extra, and returns its folder.

    Args:
        run: The folder that `train` wrote.
        out: The folder to write.
        precision: The precision that the model computes in.
        threshold: The lowest score kept. The default is the run's.
        xla: Whether the model asks its server for XLA.
        overwrite: Whether to replace an earlier export at `out`.
    """
    opened = open_run(run, precision, threshold)
    if opened.precision != "float32" and not xla:
        raise InputError(f"--precision {precision} needs XLA. Leave one of it and --no-xla out.")
    with writing(out, _SAVED_MODEL, overwrite=overwrite) as folder:
        _write_saved_model(opened, folder, xla)
    return output_path(out)


def _write_saved_model(opened: OpenRun, folder: Path, xla: bool) -> None:
    function = opened.load_function(xla)

    import tensorflow as tf

    from triplekit.export.signatures import ServingModule

    module = ServingModule(function, opened.config, opened.tokenizer)
    if module.wordpiece is None:
        logger.warning(
            "The model takes only token ids (serve_tokens). "
            "Taking text needs a WordPiece tokenizer, and the package tensorflow-text."
        )
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, str(folder), module.signatures(), options)
    (folder / "assets.extra").mkdir()
    shutil.copy(opened.folder.tokenizer_path, folder / "assets.extra")
