"""A checkpoint's weights, one array at a time, whichever files hold them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import safetensors

from triplekit.backbones.checkpoint import Checkpoint
from triplekit.backbones.google_checkpoint import read_google_checkpoint
from triplekit.backbones.torch_file import read_torch_file
from triplekit.errors import InputError


def read_weights(checkpoint: Checkpoint) -> Iterator[tuple[str, np.ndarray]]:
    """Yields each weight with the name and the shape that it has in transformers.

    Args:
        checkpoint: Of the forms that it has, only the preferred one is downloaded.
    """
    if checkpoint.is_google:
        yield from read_google_checkpoint(checkpoint.folder)
    elif paths := _find(checkpoint, "model.safetensors"):
        for path in paths:
            yield from _read_safetensors(path)
    elif paths := _find(checkpoint, "pytorch_model.bin"):
        for path in paths:
            yield from read_torch_file(path)
    else:
        raise InputError(
            f"The backbone {checkpoint.name} has no model.safetensors or pytorch_model.bin. "
            "Load it with transformers and write it to a folder with save_pretrained()."
        )


def _find(checkpoint: Checkpoint, file: str) -> list[Path]:
    """The file, or else the shards that its index lists."""
    checkpoint.fetch(file)
    if checkpoint.has(file):
        return [checkpoint.folder / file]
    index = f"{file}.index.json"
    checkpoint.fetch(index)
    shards = sorted(set(checkpoint.read_json(index).get("weight_map", {}).values()))
    checkpoint.fetch(*shards)
    for shard in shards:
        if Path(shard).name != shard or not checkpoint.has(shard):
            raise InputError(f"The backbone {checkpoint.name} lacks {shard}, which {index} lists.")
    return [checkpoint.folder / shard for shard in shards]


def _read_safetensors(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    try:
        # Mapping the file would count all of it towards the process's memory.
        with safetensors.safe_open(path, "numpy", backend="pread") as file:
            for name in file.offset_keys():
                yield name, file.get_tensor(name)
    except safetensors.SafetensorError as error:
        raise InputError(
            f"{path} cannot be read: {error}. Fetch it again; in a Git clone, with git lfs pull."
        ) from error
