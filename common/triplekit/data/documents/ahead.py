"""Keeping the parsers busy with the next documents, while results are used in their order."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass

from triplekit.data.documents import workers
from triplekit.data.documents.parsing import Document
from triplekit.data.sources import Rejected
from triplekit.records import Record

# Enough for a job's next chunk to be ready when the model is.
_STEPS_AHEAD = 2500
_BYTES_AHEAD = 128 * 2**20

type Results = Iterable[Record | Rejected]


@dataclass
class Step:
    """A document to parse, or results that need no parser, from the file with this number."""

    file_number: int
    work: Document | Future[workers.Parsed] | Results
    size: int = 0

    def start(self) -> None:
        if isinstance(self.work, Document):
            self.size = len(self.work.content)
            self.work = workers.submit(self.work)

    def results(self) -> Results:
        """Waits for the parser, if there is one."""
        assert not isinstance(self.work, Document)
        return self.work.result() if isinstance(self.work, Future) else self.work


def parsed_ahead(steps: Iterable[Step]) -> Iterator[Step]:
    """The same steps, each started well before it is yielded."""
    started: deque[Step] = deque()
    size = 0
    try:
        for step in steps:
            step.start()
            started.append(step)
            size += step.size
            while len(started) > _STEPS_AHEAD or size > _BYTES_AHEAD:
                size -= started[0].size
                yield started.popleft()
        while started:
            yield started.popleft()
    finally:
        for step in started:
            if isinstance(step.work, Future):
                step.work.cancel()
