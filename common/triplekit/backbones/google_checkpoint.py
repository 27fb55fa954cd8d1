"""BERT as Google published it: bert_config.json, bert_model.ckpt and vocab.txt."""

import importlib
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from triplekit.errors import InputError


def read_google_checkpoint(folder: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Yields the encoder's weights, named and shaped as transformers would save them.

    Args:
        folder: Google's archive, unpacked.
    """
    # Backbones are built with Keras alone, on any backend. Only this format needs TensorFlow.
    tf = importlib.import_module("tensorflow")
    prefix = folder / "bert_model.ckpt"
    try:
        reader = tf.train.load_checkpoint(str(prefix))
        for name in reader.get_variable_to_shape_map():
            if not name.startswith("bert/") or "adam" in name:
                continue
            array = reader.get_tensor(name)
            if name.endswith("kernel"):
                array = array.T
            yield _renamed(name), array
    except (tf.errors.OpError, ValueError, IndexError) as error:
        raise InputError(
            f"{prefix} cannot be read: {error}. Unpack Google's whole archive into {folder}."
        ) from error


def _renamed(name: str) -> str:
    name = re.sub(r"layer_(\d+)", r"layer.\1", name).replace("/", ".")
    name = re.sub(r"(_embeddings)$", r"\1.weight", name)
    return re.sub(r"kernel$", "weight", name)
