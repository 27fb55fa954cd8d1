"""Joint entity and relation extraction with TDEER and OneRel."""

from typing import TYPE_CHECKING

from triplekit.errors import InputError, TriplekitError
from triplekit.lazy import lazy_attributes
from triplekit.records import Entity, Record, Triple

if TYPE_CHECKING:
    from triplekit.distillation.job import distill
    from triplekit.inference.evaluating import evaluate
    from triplekit.inference.extractor import Extractor
    from triplekit.training.job import train

__version__ = "0.1.0"
__all__ = [
    "Entity",
    "Extractor",
    "InputError",
    "Record",
    "Triple",
    "TriplekitError",
    "distill",
    "evaluate",
    "train",
]
__getattr__ = lazy_attributes(
    __name__,
    {
        "Extractor": "inference.extractor",
        "distill": "distillation.job",
        "evaluate": "inference.evaluating",
        "train": "training.job",
    },
)
