"""`triplekit.export`: writing a run as a SavedModel, or for ONNX Runtime."""

import dataclasses
import importlib.util
import logging
import shutil
from pathlib import Path

from triplekit.errors import InputError, TriplekitError
from triplekit.files import PathLike
from triplekit.inference import AUTO
from triplekit.inference.opening import EXPORTED_PRECISION, OpenRun, open_run
from triplekit.outputs import FolderKind, output_path, writing
from triplekit.sharing.privacy import without_paths
from triplekit.storage import ONNX_FILE, ONNX_FILES, RunFolder

logger = logging.getLogger(__name__)

_SAVED_MODEL_FILES = ("saved_model.pb", "fingerprint.pb", "variables", "assets", "assets.extra")
_KINDS = {
    "savedmodel": FolderKind("a SavedModel", owns=lambda name: name in _SAVED_MODEL_FILES),
    "onnx": FolderKind("an ONNX export", owns=lambda name: name in ONNX_FILES),
}
FORMATS = tuple(_KINDS)


def export(
    run: PathLike,
    out: PathLike,
    precision: str = "float32",
    threshold: float | None = None,
    xla: bool = True,
    *,
    format: str = "savedmodel",
    overwrite: bool = False,
) -> Path:
    """Writes a run in a form that other programs serve, and returns its folder.

    Args:
        run: The folder that `train` wrote.
        out: The folder to write.
        precision: The precision that the model computes in.
        threshold: The lowest score kept. The default is the run's.
        xla: Whether a SavedModel asks its server for XLA.
        format: "savedmodel" or "onnx".
        overwrite: Whether to replace an earlier export at `out`.

    Example:
        >>> triplekit.export("runs/demo", "demo-onnx", format="onnx")
    """
    if format not in FORMATS:
        raise InputError(f"The format is one of {', '.join(FORMATS)}, not {format!r}.")
    opened = open_run(run, precision, threshold)
    with writing(out, _KINDS[format], overwrite=overwrite) as folder:
        if format == "onnx":
            _write_onnx(opened, folder)
        else:
            _write_saved_model(opened, folder, xla)
    return output_path(out)


def _write_onnx(opened: OpenRun, folder: Path) -> None:
    precision = opened.asked_precision
    if precision in (AUTO, "bfloat16"):
        raise InputError(
            f"An ONNX export is in float32 or int8, not {precision}. Its int8 is not the run's, so "
            "check one with evaluate."
        )
    if not all(map(importlib.util.find_spec, ("tf2onnx", "onnxruntime"))):
        raise TriplekitError('--format onnx needs an extra: pip install "triplekit[onnx]"')
    function = dataclasses.replace(opened, asked_precision="float32").load_function(xla=False)

    from triplekit.export.onnx_model import write_onnx

    write_onnx(function, folder / ONNX_FILE, precision)
    config = without_paths(opened.config)
    training = {**config.training, EXPORTED_PRECISION: precision}
    exported = RunFolder(folder)
    exported.write_config(dataclasses.replace(config, training=training))
    exported.write_tokenizer(opened.tokenizer)


def _write_saved_model(opened: OpenRun, folder: Path, xla: bool) -> None:
    if opened.precision != "float32" and not xla:
        raise InputError(f"{opened.precision} needs XLA. Leave --precision or --no-xla out.")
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
