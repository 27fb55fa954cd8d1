"""A model that loads in no time. Run as a script, this is `triplekit` with that model."""

import os
import re
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from triplekit.cli.main import main
from triplekit.inference.results import Triples
from triplekit.jobs import predictor
from triplekit.records import Entity, Triple


class StandIn(predictor.Predictor):
    """Files in the run folder give it orders.

    It can die once ("kill"), wait for a second worker ("meet") or raise ("fail-at-X"). With "lag"
    it is slow until a second worker has loaded it.
    """

    @classmethod
    def of(cls, run, precision, threshold):
        return cls(Path(run), "float32" if precision == "auto" else precision, threshold)

    def load(self):
        (self.run / f"loaded-{os.getpid()}-{time.time_ns()}").touch()
        if (self.run / "meet").exists():
            assert self.meets_another(seconds=30), "no second worker was given a chunk"
        return self

    def meets_another(self, seconds):
        deadline = time.monotonic() + seconds
        while len(list(self.run.glob("loaded-*"))) < 2:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
        return True

    def extract_records(self, records, threshold):
        return self.extract_checked([record.text for record in records], threshold)

    def extract_checked(self, texts, threshold):
        if (self.run / "lag").exists():
            self.meets_another(seconds=4)
        for order in self.run.glob("fail-at-*"):
            if any(text.endswith(f" {order.name.removeprefix('fail-at-')}.") for text in texts):
                raise OSError("No space left on device")
        for position, text in enumerate(texts):
            if "Fatal" in text:
                with suppress(FileNotFoundError):
                    (self.run / "kill").unlink()
                    os.kill(os.getpid(), signal.SIGKILL)
            score = 1 / (position + 1)  # So that a chunk which is cut elsewhere shows.
            found = [
                Triple(
                    Entity(match[1], *match.span(1)),
                    "spouse",
                    Entity(match[2], *match.span(2)),
                    score,
                )
                for match in re.finditer(r"\b(\w+) married (\w+)", text)
            ]
            names = re.finditer(r"\b(Ann|Tom)\b", text)
            entities = [Entity(name[0], *name.span()) for name in names]
            yield Triples(found, text, entities), "crowded" not in text


if __name__ == "__main__":
    predictor.Predictor = StandIn
    sys.exit(main())
