"""The facts of the training data, for scoring seen and unseen triples apart."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass

from triplekit.evaluation.matching import MATCHES, Fact, facts
from triplekit.records import Record


@dataclass(frozen=True)
class SeenFacts:
    """Hashes of the facts under each match, so that a run folder does not list the names that it was trained on."""

    hashes: dict[str, set[int]]

    @classmethod
    def of(cls, records: Iterable[Record]) -> SeenFacts:
        triples = [triple for record in records for triple in record.triples]
        return cls({match: {_hash(fact) for fact in facts(triples, match)} for match in MATCHES})

    def among(self, candidates: set[Fact], match: str) -> set[Fact]:
        return {fact for fact in candidates if _hash(fact) in self.hashes[match]}


def _hash(fact: Fact) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps(fact).encode(), digest_size=8).digest())
