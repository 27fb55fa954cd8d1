"""BERT as Google published it: bert_config.json, bert_model.ckpt and vocab.txt."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tensorflow as tf

from triplekit.backbones.pretrained import is_google_checkpoint, read_config
from triplekit.errors import InputError
from triplekit.files import write_json
from triplekit.storage import write_arrays


@contextmanager
def in_hugging_face_layout(backbone: str) -> Iterator[str]:
    """Yields the backbone's own name or, for Google's layout, a temporary copy that keras-hub can read."""
    if not is_google_checkpoint(backbone):
        yield backbone
        return
    prefix = Path(backbone) / "bert_model.ckpt"
    try:
        reader = tf.train.load_checkpoint(str(prefix))
        names = [
            name
            for name in reader.get_variable_to_shape_map()
            if name.startswith("bert/") and "adam" not in name
        ]
        weights = {name: reader.get_tensor(name) for name in names}
    except (tf.errors.OpError, ValueError, IndexError) as error:
        raise InputError(
            f"{prefix} cannot be read: {error}. Unpack Google's whole archive into {backbone}."
        ) from error
    with tempfile.TemporaryDirectory() as folder:
        write_json(Path(folder, "config.json"), read_config(backbone))
        renamed = {
            _renamed(name): array.T if name.endswith("kernel") else array
            for name, array in weights.items()
        }
        write_arrays(Path(folder, "model.safetensors"), renamed)
        yield folder


def _renamed(name: str) -> str:
    name = re.sub(r"layer_(\d+)", r"layer.\1", name).replace("/", ".")
    name = re.sub(r"(_embeddings)$", r"\1.weight", name)
    return re.sub(r"beta$", "bias", re.sub(r"(kernel|gamma)$", "weight", name))
