"""Progress, warnings and the summary, all on standard error."""

import logging
import time
from collections.abc import Iterable, Iterator

from tqdm import tqdm

from triplekit.jobs.chunks import Notes, Tally
from triplekit.stores import Location

logger = logging.getLogger(__name__)


_SECONDS_BETWEEN_LINES = 10
_REJECTS_SHOWN = 5


class Reporter:
    """A counter on a terminal, and a line now and then in a log.

    Args:
        rejects: The file that will list the rejects. Without one, every reject is shown.
        done: What a resumed job had done before.
    """

    def __init__(self, rejects: Location | None = None, done: Tally | None = None) -> None:
        self.tally = self._at_start = done or Tally()
        self._rejects = rejects
        self._started = self._last_line = time.monotonic()
        self._bar = tqdm(
            initial=self.tally.records, unit=" records", delay=2, leave=False, disable=None
        )

    def over[T](self, work: Iterable[T]) -> Iterator[T]:
        """Shows the counter while `work` lasts, and clears its line however that ends."""
        with self._bar:
            yield from work

    def add(self, notes: Notes) -> None:
        shown = max(_REJECTS_SHOWN - self.tally.rejected, 0) if self._rejects else None
        with self._bar.external_write_mode():
            for rejected in notes.rejected[:shown]:
                logger.warning("rejected %s", rejected)
            for place in notes.incomplete:
                logger.warning(
                    "%s: more candidates than the decoder weighs, so the weakest were left out",
                    place,
                )
        self.tally += notes.tally
        self._bar.update(notes.tally.records)
        if self._bar.disable and time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            logger.info("%s records so far, %s", f"{self.tally.records:,}", self._speed())

    def finish(self) -> Tally:
        self._bar.close()
        tally = self.tally
        speed = f", {self._speed()}" if tally.records > self._at_start.records else ""
        logger.info(
            "Wrote %s with %s%s.",
            _counted(tally.records, "record"),
            _counted(tally.triples, "triple"),
            speed,
        )
        if tally.incomplete:
            logger.warning(
                "The weakest candidates were left out in %s, where the model saw hundreds in a "
                "few words.",
                _counted(tally.incomplete, "record"),
            )
        if tally.rejected:
            where = (
                f"{self._rejects} gives each place and reason"
                if self._rejects
                else "They are listed above"
            )
            logger.warning("Rejected records or files: %s. %s.", f"{tally.rejected:,}", where)
        return tally

    def _speed(self) -> str:
        seconds = max(time.monotonic() - self._started, 1e-6)
        return f"{(self.tally.records - self._at_start.records) / seconds:,.1f} records a second"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
