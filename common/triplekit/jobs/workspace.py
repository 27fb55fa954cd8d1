"""The hidden folder beside an output, which holds a job's parts until the output is whole.

Once the job is finished it holds only the state, which marks the output as one and answers a late
--resume. The state knows files by their content, so it says nothing of another file at that path.
"""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import cast

from triplekit.errors import InputError
from triplekit.files import clear_abandoned_drafts, digest_of, write_json
from triplekit.jobs.chunks import Tally
from triplekit.jobs.parts import SHARD_NAME
from triplekit.outputs import is_taken, require_free
from triplekit.stores import Location, StorePath, side_by_side
from triplekit.transfers import UNFINISHED

logger = logging.getLogger(__name__)

REJECTS_SUFFIX = ".rejects.jsonl"
_START_AGAIN = "or start again with --overwrite"


@dataclass
class State:
    """What a job records besides its parts.

    Args:
        identity: All that decides the output.
        replaceable: The fingerprints of what --overwrite was given for.
        written: The fingerprints of what `predict` has written, or is about to, at these paths.
        is_finished: Whether the output is in place. The other fields are then filled in.
        tally: The counts for the whole job.
        input_digest: A digest of all the chunks' digests.
    """

    identity: dict[str, str]
    replaceable: list[str]
    written: list[str]
    is_finished: bool = False
    tally: Tally = field(default_factory=Tally)
    input_digest: str = ""


def rejects_path[L: Location](out: L) -> L:
    return cast(L, out.parent / (out.name.removesuffix(".jsonl") + REJECTS_SUFFIX))


def fingerprint(path: Location) -> str:
    """A digest of a file, or of the shards in a folder."""
    if not path.is_dir():
        return digest_of(path)
    return shards_fingerprint(each for each in path.iterdir() if SHARD_NAME.fullmatch(each.name))


def shards_fingerprint(shards: Iterable[Location]) -> str:
    """In a store, sizes stand in for the content, which would all have to be downloaded."""
    listing = sorted(
        (shard.name, digest_of(shard) if isinstance(shard, Path) else shard.stat().st_size)
        for shard in shards
    )
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


class Workspace[L: Location = Path]:
    """The hidden folder of the job that writes `out`. Change it only while `out` is claimed."""

    def __init__(self, out: L) -> None:
        self.out = out
        self.rejects = rejects_path(out)
        real_out = out.resolve()
        self.state_path = real_out.parent / f".{real_out.name}.job" / "state.json"
        self.parts_folder = cast(L, self.state_path.with_name("parts"))

    def parts_of(self, identity: dict[str, str]) -> Location:
        """A store has no locks, so there two different jobs must not share a folder."""
        if isinstance(self.parts_folder, Path):
            return self.parts_folder
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        return self.parts_folder / digest[:16]

    def holds_own_output(self) -> bool:
        """Whether what is at `out` is what `predict` wrote there."""
        state = self._read_state()
        return state is not None and self._is_among(self.out, state.written)

    def saved_state(
        self, identity: dict[str, str], *, resume: bool, overwrite: bool
    ) -> State | None:
        """The state to carry on from, or None if the job may start from the beginning."""
        if overwrite:
            return None
        state = self._read_state()
        if state and state.is_finished and not (resume and self.holds_own_output()):
            state = None
        if state is None:
            require_free(self.out)
            require_free(self.rejects)
            if resume:
                logger.info("%s: there is no job to resume, so a new one starts.", self.out)
            return None
        if not resume:
            raise InputError(
                f"{self.out}: an unfinished job writes to it. "
                f"Carry on with --resume, {_START_AGAIN}"
            )
        self._check_identity(state, identity)
        if not state.is_finished:
            self.check_replaceable(state)
        return state

    def new_state(self, identity: dict[str, str], *, overwrite: bool) -> State:
        """The state of a job that is about to start. It is not saved yet."""
        if not overwrite:
            return State(identity, replaceable=[], written=[])
        existing = [fingerprint(path) for path in (self.out, self.rejects) if path.exists()]
        # An old output stays marked as one for as long as it is there.
        written = existing[:1] if self.holds_own_output() else []
        return State(identity, existing, written)

    def start(self, state: State) -> None:
        """Discards the parts of any earlier job."""
        self.remove_parts()
        self.save(state)

    def save(self, state: State) -> None:
        write_json(self.state_path, asdict(state))

    def remove_parts(self) -> None:
        folder: Location = self.parts_folder
        if isinstance(folder, StorePath):
            list(side_by_side(lambda part: part.unlink(missing_ok=True), folder.files()))
            return
        if folder.exists():
            shutil.rmtree(folder)
        clear_abandoned_drafts(folder.parent)

    def check_is_current(self, state: State) -> None:
        """Refuses to go on if --overwrite has started another job, as it can in a store."""
        saved = self._read_state()
        if saved and saved.identity != state.identity:
            raise InputError(f"{self.out}: another job has started to write it")

    def check_replaceable(self, state: State) -> None:
        """Refuses to go on if someone has put a file of their own where the job will write."""
        for path in (self.out, self.rejects):
            # A kill while the store's shards were being replaced leaves neither old nor new.
            if state.written and isinstance(path, StorePath) and (path / UNFINISHED).is_file():
                continue
            if is_taken(path) and not self._is_among(path, state.replaceable + state.written):
                raise InputError(
                    f"{path}: it exists already, and is not what was there when the job started. "
                    f"Move it away and add --resume, {_START_AGAIN}"
                )

    def _is_among(self, path: Location, fingerprints: list[str]) -> bool:
        return bool(fingerprints) and path.exists() and fingerprint(path) in fingerprints

    def _read_state(self) -> State | None:
        if not self.state_path.is_file():
            return None
        try:
            fields = json.loads(self.state_path.read_bytes())
            return State(**{**fields, "tally": Tally(**fields["tally"])})
        except ValueError, KeyError, TypeError:
            logger.warning(
                "%s is damaged, or from another version. It is ignored.", self.state_path
            )
            return None

    def _check_identity(self, state: State, identity: dict[str, str]) -> None:
        for name, value in identity.items():
            before = state.identity.get(name)
            if before == value:
                continue
            if name.startswith("--"):
                cause = f"{name} was {before} and is now {value}"
            else:
                cause = f"the {name} changed"
            raise InputError(
                f"{self.out}: the job cannot be resumed, because {cause}. "
                f"Resume with what the job started with, {_START_AGAIN}"
            )
