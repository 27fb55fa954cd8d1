"""The relations' vectors, for TensorBoard's projector."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tensorboard.plugins import projector


def write_projector(logs_path: Path, relations: Sequence[str], vectors: np.ndarray) -> None:
    np.savetxt(logs_path / "relation_vectors.tsv", vectors, "%.5f", "\t")
    # A tab or a line break would start a field.
    names = "".join(" ".join(name.split()) + "\n" for name in relations)
    (logs_path / "relation_names.tsv").write_text(names, encoding="utf-8")
    config = projector.ProjectorConfig()
    config.embeddings.add(
        tensor_name="relations",
        tensor_path="relation_vectors.tsv",
        metadata_path="relation_names.tsv",
    )
    projector.visualize_embeddings(str(logs_path), config)
