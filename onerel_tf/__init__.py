"""OneRel (Shang et al., AAAI 2022).

It scores every (token, relation, token) cell, and reads triples off three horns.
"""

import lazy_loader

from triplekit.registering import register_with_keras

_KERAS_CLASSES = {
    "layers": ["CueCounter", "HornsScorer", "PairScreen", "SpanChecker"],
    "model": ["OneRel"],
}

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"config": ["OneRelConfig"], **_KERAS_CLASSES}
)
register_with_keras(__name__, "onerel", _KERAS_CLASSES)
