"""TDEER (Li et al., EMNLP 2021).

It tags entities, detects relations, then translates subject + relation into objects.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "config": ["TDEERConfig"],
        "layers": ["RelationDetector", "SpanTagger", "TranslatingAttention"],
        "model": ["TDEER"],
    },
)
