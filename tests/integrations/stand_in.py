"""An `Extractor` without a network."""

import re

from triplekit import Entity, Extractor, Triple
from triplekit.inference.results import Triples
from triplekit.inference.texts import checked_texts

# The same fact twice, a name over two lines, and characters outside the basic plane before both.
TWICE = "🙂 It rained. Ann Lee married Tom. Later, Ann\nLee married Tom again."
TEXTS = [TWICE, "", "Only Eve is here.", "Paris visited Paris."]
SPOUSE = {
    "score": 0.9,
    "scores": [0.9, 0.6],
    "evidence": ["Later, Ann\nLee married Tom again.", "Ann Lee married Tom."],
    "subject_start": [41, 13],
    "subject_end": [48, 20],
    "object_start": [57, 29],
    "object_end": [60, 32],
}

_RELATIONS = {"married": ("spouse", "PER"), "visited": ("visitor of", "LOC")}


class StandIn(Extractor):
    """Finds "X married Y" and "X visited Y". A text's second triple scores best."""

    def __init__(self, config="stand-in"):
        self.config = config
        self.calls = []

    def extract_checked(self, texts, threshold=None):
        self.calls.append(list(checked_texts(texts)))
        for text in self.calls[-1]:
            matches = re.finditer(r"(Ann\sLee|\w+) (married|visited) (\w+)", text)
            triples = map(_triple, matches, (0.6, 0.9), strict=False)
            kept = [triple for triple in triples if triple.score >= (threshold or 0)]
            alone = [Entity("Eve", *match.span(), "PER") for match in re.finditer("Eve", text)]
            yield Triples(kept, text, alone), True


def _triple(match, score):
    relation, object_type = _RELATIONS[match[2]]
    subject = Entity(match[1], *match.span(1), "PER")
    return Triple(subject, relation, Entity(match[3], *match.span(3), object_type), score)
