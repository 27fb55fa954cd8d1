"""Sending a job's requests side by side, and saving each outcome."""

import logging
import threading
import time
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from tqdm import tqdm

from triplekit.labelling.answers import Answer, read_answer
from triplekit.labelling.chat import Chat, RequestFailed, ServiceUnusable
from triplekit.labelling.journal import Journal, digest
from triplekit.labelling.prompts import Prompt

logger = logging.getLogger(__name__)

MOST_PROBLEMS_IN_A_ROW = 20
_SECONDS_BETWEEN_LINES = 10


class Asker:
    """Fills a journal with a language model's answers.

    Args:
        chat: The client.
        prompt: What is asked.
        options: The user's further fields of a request.
        journal: Where the outcomes go.
    """

    def __init__(
        self, chat: Chat, prompt: Prompt, options: dict[str, Any], journal: Journal
    ) -> None:
        self._chat = chat
        self._prompt = prompt
        self._options = options
        self._journal = journal
        self._lock = threading.Lock()
        self._tokens_in = 0
        self._tokens_out = 0
        self._problems_in_a_row = 0
        self._last_problem: str | None = None

    def ask_all(self, pieces: Iterable[str], count: int, concurrency: int) -> None:
        """Asks about each of `count` pieces. However it ends, the replies on their way are kept."""
        running: set[Future[None]] = set()
        last_line = time.monotonic()
        bar = tqdm(pieces, total=count, unit=" requests", delay=2, leave=False, disable=None)
        with bar, ThreadPoolExecutor(concurrency) as threads:
            try:
                for sent, piece in enumerate(bar, 1):
                    running.add(threads.submit(self._ask, piece))
                    _wait_for_fewer_than(concurrency, running)
                    if bar.disable and time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
                        last_line = time.monotonic()
                        logger.info("%s of %s requests sent", f"{sent:,}", f"{count:,}")
                _wait_for_fewer_than(1, running)
            except KeyboardInterrupt:
                logger.info("Waiting for the replies that are on their way.")
                raise
            finally:
                self._chat.stop_retrying()
        if self._last_problem and not self._journal.is_on_disk:
            raise ServiceUnusable(f"no request got a reply. For the last, {self._last_problem}")
        if self._tokens_in:
            counts = (f"{self._tokens_in:,}", f"{self._tokens_out:,}")
            logger.info("The server counted %s tokens in and %s out.", *counts)

    def _ask(self, piece: str) -> None:
        request = self._prompt.request(piece)
        key = digest(request)
        is_first_try = key not in self._journal
        try:
            reply = self._chat.ask(request, self._options)
        except RequestFailed as failure:
            answer = Answer(problem=str(failure))
            self._journal.add_failure(key, answer)
        else:
            answer = Answer(problem=reply.problem)
            if not reply.problem:
                answer = read_answer(reply.content, piece, self._prompt.relations)
            self._journal.add_reply(key, answer)
            with self._lock:
                self._tokens_in += reply.tokens_in
                self._tokens_out += reply.tokens_out
        # A resumed job meets all its old failures in a row, and must get past them.
        if is_first_try:
            self._stop_if_all_fail(answer.problem)

    def _stop_if_all_fail(self, problem: str | None) -> None:
        """A model that cannot do the job should not be paid for the whole corpus."""
        with self._lock:
            self._last_problem = problem
            self._problems_in_a_row = self._problems_in_a_row + 1 if problem else 0
            if self._problems_in_a_row >= MOST_PROBLEMS_IN_A_ROW:
                raise ServiceUnusable(
                    f"{MOST_PROBLEMS_IN_A_ROW} requests in a row gave no labels. "
                    f"For the last, {problem}"
                )


def _wait_for_fewer_than(limit: int, running: set[Future[None]]) -> None:
    """Takes the finished requests out of `running`, and raises what they raised."""
    while len(running) >= limit:
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            running.remove(future)
            future.result()
