"""Joint entity and relation extraction with TDEER and OneRel."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from triplekit.distillation.job import distill
    from triplekit.errors import InputError, TriplekitError
    from triplekit.export.saving import export
    from triplekit.graph.building import build_graph as graph
    from triplekit.inference.evaluating import evaluate
    from triplekit.inference.extractor import Extractor
    from triplekit.inference.opening import load_network
    from triplekit.labelling.job import label
    from triplekit.records import Entity, Record, Triple
    from triplekit.sharing.job import share
    from triplekit.training.job import train
    from triplekit.training.keras_data import TrainingData

__version__ = "0.1.0"
__all__ = [
    "Entity",
    "Extractor",
    "InputError",
    "Record",
    "TrainingData",
    "Triple",
    "TriplekitError",
    "distill",
    "evaluate",
    "export",
    "graph",
    "label",
    "load_network",
    "share",
    "train",
]

# Each name is imported on first use, so that light commands never load Keras.
__getattr__, __dir__, _ = lazy_loader.attach(
    __name__,
    submodules=["export", "graph"],  # Packages that can be called.
    submod_attrs={
        "distillation.job": ["distill"],
        "errors": ["InputError", "TriplekitError"],
        "inference.evaluating": ["evaluate"],
        "inference.extractor": ["Extractor"],
        "inference.opening": ["load_network"],
        "labelling.job": ["label"],
        "records": ["Entity", "Record", "Triple"],
        "sharing.job": ["share"],
        "training.job": ["train"],
        "training.keras_data": ["TrainingData"],
    },
)
