"""Parsing in other processes, which work while the model does and may die of a bad file.

They are plain subprocesses. Those of `multiprocessing` would run the user's script again, and one
death would end the whole pool without saying which file caused it.
"""

import atexit
import functools
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue

from triplekit.data.documents.parsing import Document, parse
from triplekit.data.sources import Rejected
from triplekit.errors import TriplekitError
from triplekit.records import Record

MAX_CPU_SECONDS = 120
MAX_MEMORY_BYTES = 4 * 2**30

_MOST_WORKERS = 8
_DEEPEST_MARKUP = 20_000  # In calls. Old pages leave thousands of tags open.
_TOO_MUCH_MEMORY = f"reading it takes over {MAX_MEMORY_BYTES // 2**30} GiB of memory. Split it"

type Parsed = list[Record | Rejected]


def submit(document: Document) -> Future[Parsed]:
    """Starts to parse a document."""
    return _pool(os.getpid()).submit(document)


class _Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            process_group=0 if os.name == "posix" else None,  # Ctrl-C is for the parent.
        )
        assert self._process.stdin and self._process.stdout
        self._requests = self._process.stdin
        self._answers = self._process.stdout
        if not self._answers.read(1):
            self.close()
            raise TriplekitError("The process that parses documents did not start")

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def parse(self, document: Document) -> Parsed:
        try:
            pickle.dump((document, MAX_CPU_SECONDS), self._requests)
            self._requests.flush()
            return pickle.load(self._answers)
        except EOFError, OSError, pickle.UnpicklingError:
            self.close()
        if os.name == "posix" and self._process.returncode == -signal.SIGPROF:
            reason = f"reading it takes over {MAX_CPU_SECONDS} seconds. Split it"
        else:
            reason = "the parser crashed on it, so it is damaged or takes too much memory"
        return [Rejected(document.place, reason)]

    def close(self) -> None:
        with suppress(OSError):
            self._requests.close()
        self._answers.close()
        self._process.wait()


class _Pool:
    """Workers start when they are needed, and end with this process."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MOST_WORKERS))
        self._idle: SimpleQueue[_Worker] = SimpleQueue()

    def submit(self, document: Document) -> Future[Parsed]:
        return self._threads.submit(self._parse, document)

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    def _parse(self, document: Document) -> Parsed:
        worker = self._living_worker()
        parsed = worker.parse(document)
        self._idle.put(worker)
        return parsed

    def _living_worker(self) -> _Worker:
        with suppress(Empty):
            while not (worker := self._idle.get_nowait()).is_alive:
                worker.close()
            return worker
        return _Worker()


@functools.cache
def _pool(process_id: int) -> _Pool:
    """One for each process, since a fork has none of its parent's threads."""
    pool = _Pool()
    atexit.register(pool.close)
    return pool


def _serve() -> None:
    """A worker's life. It ends when its parent closes the pipe, or dies."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # A library may print.
    sys.setrecursionlimit(_DEEPEST_MARKUP)
    _limit_memory()
    answers.write(b"!")
    while True:
        answers.flush()
        document, seconds = pickle.load(sys.stdin.buffer)
        if os.name == "posix":  # The signal ends the process, even inside a library's C code.
            signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            parsed = list(parse(document))
        except MemoryError:
            parsed = [Rejected(document.place, _TOO_MUCH_MEMORY)]
        pickle.dump(parsed, answers)


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # A lower limit is in force.
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        _serve()
    os._exit(0)  # Without flushing into a pipe that may be closed.
