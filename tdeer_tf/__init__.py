"""TDEER (Li et al., EMNLP 2021).

It tags entities, detects relations, then translates subject + relation into objects.
"""

import lazy_loader

from triplekit.registering import register_with_keras

_KERAS_CLASSES = {
    "layers": ["RelationDetector", "SpanTagger", "TranslatingAttention"],
    "model": ["TDEER"],
}

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"config": ["TDEERConfig"], **_KERAS_CLASSES}
)
register_with_keras(__name__, "tdeer", _KERAS_CLASSES)
