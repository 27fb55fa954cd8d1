"""TDEER (Li et al., EMNLP 2021).

It tags entities, detects relations, then translates subject + relation into objects.
"""

from triplekit.lazy import lazy_attributes

_MODULES = {
    "TDEER": "model",
    "TDEERConfig": "config",
    "SpanTagger": "layers",
    "RelationDetector": "layers",
    "TranslatingAttention": "layers",
}
__all__ = list(_MODULES)
__getattr__ = lazy_attributes(__name__, _MODULES)
