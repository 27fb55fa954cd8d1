"""The facts of the training data, for scoring seen and unseen triples apart."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass

from triplekit.evaluation.matching import MATCHES, Fact, GoldFacts, spellings
from triplekit.records import Record


@dataclass(frozen=True)
class SeenFacts:
    """Hashes of the facts under each match, so that a run folder does not list their names."""

    hashes: dict[str, set[int]]

    @classmethod
    def of(cls, records: Iterable[Record]) -> SeenFacts:
        hashes: dict[str, set[int]] = {match: set() for match in MATCHES}
        for record in records:
            for match in MATCHES:
                for fact in GoldFacts(record, match).facts:
                    hashes[match].update(map(_hash, spellings(fact)))
        return cls(hashes)

    def among(self, candidates: set[Fact], match: str) -> set[Fact]:
        """Those that training had, under any of their names."""
        known = self.hashes[match]
        return {fact for fact in candidates if not known.isdisjoint(map(_hash, spellings(fact)))}


def _hash(fact: tuple[str, str, str]) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps(fact).encode(), digest_size=8).digest())
