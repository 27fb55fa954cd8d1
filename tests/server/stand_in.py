"""An extractor without a network. As a script, it is the command line with this for a model."""

import re
import sys
import threading

from triplekit import Entity, InputError, Triple
from triplekit.inference.results import Triples

_NAME = r"(\w+(?:\s+Lee)?)"
_MARRIAGE = re.compile(f"{_NAME} (?:married|נשא את|تزوج) {_NAME}")
_PLACE = re.compile(r"\bin (\w+)")


class StandIn:
    """Finds "X married Y", and the place of "in Z", which is in no triple.

    Some words make it misbehave, and it stalls while `gate` is clear.
    """

    relations = ["spouse", "<i>other</i>"]
    batch_tokens = 100

    def __init__(self):
        self.batches, self.thresholds = [], []
        self.entered, self.gate = threading.Event(), threading.Event()
        self.gate.set()

    def warm_up(self):
        sys.stdin.readline()

    def count_tokens(self, texts):
        return sum(map(len, texts))

    def extract_checked(self, texts, threshold=None):
        self.batches.append(texts)
        self.thresholds.append(threshold)
        self.entered.set()
        assert self.gate.wait(30)
        for number, text in enumerate(texts, 1):
            if "\ud800" in text:
                raise InputError(f"Text {number} has half of a surrogate pair.")
            if "crash" in text:
                raise KeyError(text)
            if text == "stall":
                print("stalled", flush=True)
                sys.stdin.readline()
            triples = [_triple(match) for match in _MARRIAGE.finditer(text)]
            places = [_entity(match, 1, "LOC") for match in _PLACE.finditer(text)]
            yield Triples(triples, text, places), "crowded" not in text


def _entity(match, group, type):
    return Entity(match[group], *match.span(group), type)


def _triple(match):
    return Triple(_entity(match, 1, "PER"), "spouse", _entity(match, 2, "PER"), 0.9)


if __name__ == "__main__":
    from triplekit.cli.main import main
    from triplekit.inference import extractor, opening

    opening.open_model = lambda *arguments: None
    extractor.Extractor.of = lambda opened: StandIn()
    sys.exit(main())
