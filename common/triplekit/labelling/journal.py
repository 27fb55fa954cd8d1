"""The answers that have been paid for, each saved as it comes.

`predict` saves a chunk of 2,000 texts at a time, because doing one again costs little. Here a
single reply is worth keeping, so the job's parts are the rows of a database.
"""

import hashlib
import json
import sqlite3
import threading
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from triplekit.jobs.workspace import Workspace
from triplekit.labelling.answers import Answer
from triplekit.labelling.output import Output

# An outcome stands for any options, for none, or for those whose digest it holds.
_CREATE = "CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer TEXT, stands_for TEXT)"
_ANY_OPTIONS = "any"
_NO_OPTIONS = "none"


class Journal:
    """Answers by the digest of their request. Several threads can share it.

    It stays in memory until the first reply. So a job that fails at once, as with a wrong address,
    leaves no trace and discards no earlier answer.

    Args:
        output: The job's output, in whose hidden folder the answers lie.
        options: The user's further fields of a request.
        resume: Whether the answers of earlier jobs count.
    """

    def __init__(self, output: Output, options: dict[str, Any], *, resume: bool) -> None:
        self._output = output
        self._options = digest(options)
        self._path = journal_path(output.workspace)
        self._lock = threading.Lock()
        self.is_on_disk = resume and self._path.exists()
        self._database = _connect(self._path if self.is_on_disk else ":memory:")

    def is_settled(self, key: str) -> bool:
        """Whether sending this request would be paying twice."""
        row = self._row(key)
        return row is not None and row[1] in (_ANY_OPTIONS, self._options)

    def __contains__(self, key: str) -> bool:
        return self._row(key) is not None

    def __getitem__(self, key: str) -> Answer:
        """The latest outcome of a request, settled or not."""
        row = self._row(key)
        if row is None:
            raise KeyError(key)
        return Answer(**json.loads(row[0]))

    def add_reply(self, key: str, answer: Answer) -> None:
        """A reply with a problem is asked for again under other options, such as more tokens."""
        with self._lock:
            if not self.is_on_disk:
                self._move_to_disk()
        self._put(key, answer, self._options if answer.problem else _ANY_OPTIONS)

    def add_failure(self, key: str, answer: Answer) -> None:
        """Notes a request that got no reply, which a resumed job sends again."""
        self._put(key, answer, _NO_OPTIONS)

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _move_to_disk(self) -> None:
        self._output.workspace.start(self._output.state)
        self._path.parent.mkdir(mode=0o700)  # The output may be private.
        with closing(self._database) as in_memory:
            self._database = _connect(self._path)
            in_memory.backup(self._database)
        self.is_on_disk = True

    def _row(self, key: str) -> tuple[str, str] | None:
        query = "SELECT answer, stands_for FROM answers WHERE key = ?"
        with self._lock:
            return self._database.execute(query, (key,)).fetchone()

    def _put(self, key: str, answer: Answer, stands_for: str) -> None:
        row = (key, json.dumps(asdict(answer)), stands_for)
        with self._lock:
            self._database.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", row)


def journal_path(workspace: Workspace) -> Path:
    return workspace.parts_folder / "answers.sqlite"


def digest(value: object) -> str:
    """The same for equal JSON values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, autocommit=True, check_same_thread=False)
    database.execute(_CREATE)
    return database
