"""OneRel (Shang et al., AAAI 2022).

It scores every (token, relation, token) cell, and reads triples off three horns.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "config": ["OneRelConfig"],
        "layers": ["CueCounter", "HornsScorer", "PairScreen", "SpanChecker"],
        "model": ["OneRel"],
    },
)
