"""One thread owns the extractor, and runs the oldest request together with others of its length."""

import itertools
import logging
import threading
import time
import traceback
from collections import deque
from concurrent.futures import Future
from typing import NamedTuple

from triplekit.errors import InputError, TriplekitError
from triplekit.inference.extractor import Extractor
from triplekit.records import Triple
from triplekit.server.limits import Limits

logger = logging.getLogger(__name__)

BATCH_CHARACTERS = (
    100_000  # Enough to keep padding small. A request is never split, so one may exceed it.
)
_PAUSE_SHARE, _MAX_PAUSE = 0.1, 0.1  # Of the last batch's time, and in seconds.

Results = list[tuple[list[Triple], bool]]  # As `Extractor.extract_checked` yields them.


class Unavailable(TriplekitError):
    """The same request can succeed later."""


class ExtractionFailed(TriplekitError):
    """The model broke on a request, through no fault of the client."""


class _Job(NamedTuple):
    texts: list[str]
    characters: int
    batch_class: int | None
    future: Future[Results]


class Batcher:
    def __init__(self, limits: Limits, threshold: float | None = None) -> None:
        self.limits = limits
        self._threshold = threshold
        self._extractor: Extractor | None = None
        self._waiting: deque[_Job] = deque()
        self._changed = threading.Condition()
        self._is_closed = False
        self._worker = threading.Thread(target=self._work, name="extractor", daemon=True)

    def start(self, extractor: Extractor) -> None:
        """From here on, only the worker runs the extractor."""
        self._extractor = extractor
        self._worker.start()

    def close(self) -> None:
        """Finishes the requests that were taken."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        if self._worker.is_alive():
            self._worker.join()

    def ready_extractor(self) -> Extractor:
        if self._extractor is None:
            raise Unavailable("The model is still loading. Try again shortly.")
        return self._extractor

    def submit(self, texts: list[str]) -> Future[Results]:
        """Cancelling the future before its turn spares the work, and frees its place."""
        job = _Job(texts, sum(map(len, texts)), self.ready_extractor().batch_class(texts), Future())
        with self._changed:
            if self._is_closed:
                raise Unavailable("The server is stopping.")
            self._waiting = deque(other for other in self._waiting if not other.future.cancelled())
            characters = job.characters + self._waiting_characters()
            if (
                len(self._waiting) >= self.limits.max_queue
                or characters > self.limits.max_queued_characters
            ):
                raise Unavailable(
                    "The queue is full. Try again shortly, or send fewer requests at once."
                )
            self._waiting.append(job)
            self._changed.notify()
        return job.future

    def _work(self) -> None:
        while batch := self._next_batch():
            start = time.monotonic()
            outcomes = self._extract(batch)
            with self._changed:
                clients = len(batch) + len(self._waiting)
                is_alone = all(job.batch_class == batch[0].batch_class for job in self._waiting)
            for job, outcome in zip(batch, outcomes, strict=True):
                if isinstance(outcome, Exception):
                    job.future.set_exception(outcome)
                else:
                    job.future.set_result(outcome)
            if is_alone:
                self._pause_for(clients, min(_MAX_PAUSE, _PAUSE_SHARE * (time.monotonic() - start)))

    def _next_batch(self) -> list[_Job]:
        """The oldest request that is still wanted and the next of its class, or none once closed."""
        batch: list[_Job] = []
        room = BATCH_CHARACTERS
        with self._changed:
            while (
                not batch
                and self._changed.wait_for(lambda: self._waiting or self._is_closed)
                and self._waiting
            ):
                for job in [
                    job for job in self._waiting if job.batch_class == self._waiting[0].batch_class
                ]:
                    if batch and job.characters > room:
                        break
                    self._waiting.remove(job)
                    if job.future.set_running_or_notify_cancel():
                        batch.append(job)
                        room -= job.characters
        return batch

    def _pause_for(self, clients: int, seconds: float) -> None:
        """Clients that were just answered often ask again. Unless awaited, they take turns in half-size batches."""
        with self._changed:
            self._changed.wait_for(
                lambda: (
                    len(self._waiting) >= clients or self._waiting_characters() >= BATCH_CHARACTERS
                ),
                seconds,
            )

    def _waiting_characters(self) -> int:
        return sum(job.characters for job in self._waiting)

    def _extract(self, batch: list[_Job]) -> list[Results | Exception]:
        texts = [text for job in batch for text in job.texts]
        try:
            results = iter(list(self.ready_extractor().extract_checked(texts, self._threshold)))
            return [list(itertools.islice(results, len(job.texts))) for job in batch]
        except Exception as error:
            if len(batch) == 1:
                return [_for_client(error)]
        half = len(batch) // 2  # Halving finds the request at fault, and keeps the others batched.
        return self._extract(batch[:half]) + self._extract(batch[half:])


def _for_client(error: Exception) -> Exception:
    if isinstance(error, InputError):
        return error
    name = type(error).__name__  # Its message could quote a text, which must stay out of the log.
    logger.error(
        "A request failed with %s at:\n%s",
        name,
        "".join(traceback.format_tb(error.__traceback__)).rstrip(),
    )
    return ExtractionFailed(
        f"The model failed on this request with {name}. The server's log has the place."
    )
