"""OneRel (Shang et al., AAAI 2022).

It scores every (token, relation, token) cell, and reads triples off three horns.
"""

from triplekit.lazy import lazy_attributes

_MODULES = {
    "OneRel": "model",
    "OneRelConfig": "config",
    "HornsScorer": "layers",
    "CueCounter": "layers",
    "PairScreen": "layers",
    "SpanChecker": "layers",
}
__all__ = list(_MODULES)
__getattr__ = lazy_attributes(__name__, _MODULES)
