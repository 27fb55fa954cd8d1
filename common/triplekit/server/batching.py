"""The queue of requests, and the threads that extract from several of them at once."""

import itertools
import logging
import threading
import traceback
from collections import deque
from concurrent.futures import Future
from typing import NamedTuple

from triplekit.errors import InputError, TriplekitError
from triplekit.inference.batching import BATCHES_IN_FLIGHT
from triplekit.inference.extractor import Checked, Extractor
from triplekit.server.limits import Limits

logger = logging.getLogger(__name__)

_COUNTED_CHARACTERS = 2000  # Tokenizing a longer request to count it would hold up the others.
_CHARACTERS_IN_TOKEN = 4
_USUAL_FILL = 0.95  # Windows seldom fill their rows to the last token.
_FILLING_SECONDS = 0.03  # How long requests wait for others while a worker is busy anyway.
_MOST_BATCHES = 16  # In one turn. A request is never split, so one may exceed it.

Results = list[Checked]


class Unavailable(TriplekitError):
    """The same request can succeed later."""


class ExtractionFailed(TriplekitError):
    """The model broke on a request, through no fault of the client."""


class _Job(NamedTuple):
    texts: list[str]
    characters: int
    tokens: int
    future: Future[Results]


class Batcher:
    """Runs the oldest requests together, as many as fill the network's batches.

    Args:
        limits: How much may wait.
        threshold: The lowest score kept, in place of the run's.
        workers: The threads that extract. While one answers, another keeps the cores busy.
    """

    def __init__(
        self, limits: Limits, threshold: float | None = None, workers: int = BATCHES_IN_FLIGHT
    ) -> None:
        self.limits = limits
        self._threshold = threshold
        self._extractor: Extractor | None = None
        self._waiting: deque[_Job] = deque()
        self._changed = threading.Condition()
        self._is_closed = False
        self._busy_workers = 0
        self._workers = [
            threading.Thread(target=self._work, name="extractor", daemon=True)
            for _ in range(workers)
        ]

    def start(self, extractor: Extractor) -> None:
        """Requests are taken from now on."""
        self._extractor = extractor
        for worker in self._workers:
            worker.start()

    def close(self) -> None:
        """Finishes the requests that were taken."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for worker in self._workers:
            if worker.is_alive():
                worker.join()

    def ready_extractor(self) -> Extractor:
        if self._extractor is None:
            raise Unavailable("The model is still loading. Try again shortly.")
        return self._extractor

    def submit(self, texts: list[str]) -> Future[Results]:
        """Cancelling the future before its turn spares the work, and frees its place."""
        extractor = self.ready_extractor()
        characters = sum(map(len, texts))
        if characters <= _COUNTED_CHARACTERS:
            tokens = extractor.count_tokens(texts)
        else:
            tokens = characters // _CHARACTERS_IN_TOKEN
        job = _Job(texts, characters, tokens, Future())
        with self._changed:
            if self._is_closed:
                raise Unavailable("The server is stopping.")
            self._waiting = deque(other for other in self._waiting if not other.future.cancelled())
            queued = characters + sum(other.characters for other in self._waiting)
            is_full = len(self._waiting) >= self.limits.max_queue
            if is_full or queued > self.limits.max_queued_characters:
                raise Unavailable(
                    "The queue is full. Try again shortly, or send fewer requests at once."
                )
            self._waiting.append(job)
            self._changed.notify()
        return job.future

    def _work(self) -> None:
        while jobs := self._next_jobs():
            outcomes = self._extract(jobs)
            with self._changed:
                self._busy_workers -= 1
                self._changed.notify()
            for job, outcome in zip(jobs, outcomes, strict=True):
                if isinstance(outcome, Exception):
                    job.future.set_exception(outcome)
                else:
                    job.future.set_result(outcome)

    def _next_jobs(self) -> list[_Job]:
        """The oldest requests that are still wanted, or none once closed."""
        jobs: list[_Job] = []
        with self._changed:
            while not jobs:
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                if not self._waiting:
                    return []
                self._changed.wait_for(self._is_worth_a_turn, _FILLING_SECONDS)
                room = self._tokens_to_take()
                while self._waiting and (not jobs or self._waiting[0].tokens <= room):
                    job = self._waiting.popleft()
                    if job.future.set_running_or_notify_cancel():
                        jobs.append(job)
                        room -= job.tokens
            self._busy_workers += 1
        return jobs

    def _is_worth_a_turn(self) -> bool:
        """A part of a batch would only take cores from a worker that is busy."""
        return not self._busy_workers or self._waiting_tokens() >= self._batch_tokens()

    def _waiting_tokens(self) -> int:
        return sum(job.tokens for job in self._waiting)

    def _batch_tokens(self) -> float:
        return _USUAL_FILL * self.ready_extractor().batch_tokens

    def _tokens_to_take(self) -> float:
        """One worker's share of what waits.

        It is in whole batches, since a part of one costs nearly as much.
        """
        batch = self._batch_tokens()
        share = self._waiting_tokens() / len(self._workers)
        return batch * min(max(share // batch, 1), _MOST_BATCHES)

    def _extract(self, jobs: list[_Job]) -> list[Results | Exception]:
        texts = [text for job in jobs for text in job.texts]
        try:
            results = iter(list(self.ready_extractor().extract_checked(texts, self._threshold)))
            return [list(itertools.islice(results, len(job.texts))) for job in jobs]
        except Exception as error:
            if len(jobs) == 1:
                return [_for_client(error)]
        half = len(jobs) // 2  # Halving finds the request at fault, and keeps the others batched.
        return self._extract(jobs[:half]) + self._extract(jobs[half:])


def _for_client(error: Exception) -> Exception:
    if isinstance(error, InputError):
        return error
    name = type(error).__name__  # Its message could quote a text, which must stay out of the log.
    stack = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    logger.error("A request failed with %s at:\n%s", name, stack)
    return ExtractionFailed(
        f"The model failed on this request with {name}. The server's log has the place."
    )
