"""The hidden folder beside an output, in which the output grows until it is whole.

Once the job is finished, the folder holds only the state, which marks the output as one and answers a late --resume.
"""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import filelock

from triplekit.data.texts import TextFile
from triplekit.errors import InputError, TriplekitError
from triplekit.files import write_json
from triplekit.jobs.chunks import Tally

logger = logging.getLogger(__name__)

REJECTS_SUFFIX = ".rejects.jsonl"
START_AGAIN = "or start again with --overwrite"


@dataclass
class State:
    """How far a job has come. Whatever lies in its files past the sizes given here does not count."""

    identity: dict[str, str]
    may_replace: bool
    tally: Tally = field(default_factory=Tally)
    items_digest: str = ""
    output_size: int = 0
    rejects_size: int = 0
    is_complete: bool = False


def rejects_path(out: Path) -> Path:
    return out.parent / (out.name.removesuffix(".jsonl") + REJECTS_SUFFIX)


def output_holding(file: TextFile) -> Path | None:
    """The output that a file found in a folder is, or is a shard of, or None if no job wrote the file."""
    path = file.path
    outputs = [path] if path.parent == file.folder else [path, path.parent]
    if path.name.endswith(REJECTS_SUFFIX):
        return path
    if path.is_symlink():
        outputs.append(path.resolve())
    return next((output for output in outputs if _state_path(output).is_file()), None)


def _state_path(out: Path) -> Path:
    return out.parent / f".{out.name}.job" / "state.json"


class Workspace:
    def __init__(self, out: Path) -> None:
        self.name = out  # As the user knows it.
        self.out = out.resolve()
        self.rejects = rejects_path(out)
        self.state_path = _state_path(self.out)
        self.scratch = self.state_path.with_name("unfinished")
        self.partial_output = self.scratch / "output"
        self.partial_rejects = self.scratch / "rejects"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.state_path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with filelock.FileLock(self.state_path.with_name("lock"), blocking=False):
                yield
        except filelock.Timeout:
            raise InputError(
                f"{self.name}: another process is writing it. Wait, or choose another --out"
            ) from None
        except OSError as error:
            raise TriplekitError(
                f"{self.name}: the job stopped: {error}. Mend that, then add --resume"
            ) from error
        except KeyboardInterrupt:
            logger.info("%s is unfinished. The same command with --resume carries on.", self.name)
            raise

    def saved_state(
        self, identity: dict[str, str], *, resume: bool, overwrite: bool
    ) -> State | None:
        """The state to carry on from, or None if the job may start from the beginning."""
        if overwrite:
            return None
        state = self._read_state()
        if state and state.is_complete and not self.partial_output.exists():
            if resume and self.out.exists():
                self._check_identity(state, identity)
                return state
            state = None
        if state and not resume:
            raise InputError(
                f"{self.name}: an unfinished job writes to it. Carry on with --resume, {START_AGAIN}"
            )
        if not (state and state.may_replace):
            # The rejects of a complete job may be in place already.
            for path in [self.name] if state and state.is_complete else [self.name, self.rejects]:
                if path.is_file() or (path.is_dir() and any(path.iterdir())):
                    raise InputError(
                        f"{path}: it exists already. Choose another --out, or replace it with --overwrite"
                    )
        if state:
            self._check_identity(state, identity)
        elif resume:
            logger.info(
                "%s: there is no job to resume, so it starts from the beginning.", self.name
            )
        return state

    def start(self, identity: dict[str, str], *, may_replace: bool) -> State:
        if self.scratch.exists():
            self.state_path.unlink(missing_ok=True)
            shutil.rmtree(self.scratch)
        self.scratch.mkdir()
        state = State(identity, may_replace)
        self.save(state)
        return state

    def save(self, state: State) -> None:
        write_json(self.state_path, asdict(state))

    def publish(self, state: State) -> None:
        """Moves the results into place, the output last. After a crash it can be called again."""
        if not state.is_complete:
            state.is_complete = True
            self.save(state)
        if self.partial_output.exists():
            if not state.tally.rejected:
                self.rejects.unlink(missing_ok=True)
            elif self.partial_rejects.exists():
                shutil.move(self.partial_rejects, self.rejects)
            if self.out.is_dir():
                self.out.rename(self.scratch / "replaced")
            self.partial_output.replace(self.out)
        if self.scratch.exists():
            shutil.rmtree(self.scratch)

    def cannot_resume(
        self, cause: str, fix: str = "Resume with what the job started with,"
    ) -> InputError:
        return InputError(
            f"{self.name}: the job cannot be resumed, because {cause}. {fix} {START_AGAIN}"
        )

    def damaged(self, path: Path) -> InputError:
        return self.cannot_resume(f"{path} was changed or removed", "Put it back,")

    def _read_state(self) -> State | None:
        if not self.state_path.is_file():
            return None
        try:
            fields = json.loads(self.state_path.read_text(encoding="utf-8"))
            return State(**{**fields, "tally": Tally(**fields["tally"])})
        except (ValueError, KeyError, TypeError) as error:
            raise self.damaged(self.state_path) from error

    def _check_identity(self, state: State, identity: dict[str, str]) -> None:
        for name, value in identity.items():
            if (before := state.identity.get(name)) != value:
                is_flag = name.startswith("--")
                raise self.cannot_resume(
                    f"{name} was {before} and is now {value}" if is_flag else f"the {name} changed"
                )
