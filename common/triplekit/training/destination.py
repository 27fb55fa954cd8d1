"""The --out rule for a run folder, which is written over hours and may hold the user's files too.

A run that replaces another is trained in the hidden folder `.successor` inside it, and takes the
place of the old run's files when it has finished.
"""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from triplekit.errors import InputError
from triplekit.files import PathLike, clear_abandoned_drafts, locked
from triplekit.outputs import check_folder_name, leaving_no_empty_folder, output_path
from triplekit.sharing.card import is_card, render_card
from triplekit.storage import RunFolder

logger = logging.getLogger(__name__)

# What training writes in logs/. Anything else there is the user's.
_OWN_LOGS = (
    "events.out.tfevents.*",
    "projector_config.pbtxt",
    "relation_vectors.tsv",
    "relation_names.tsv",
)


class Destination:
    """Where a run is trained, and where it ends up.

    Attributes:
        run: The folder that the user named.
        working: The folder to train in: `run`, or its successor.
        is_resumed: Whether `working` holds a run to continue.
    """

    def __init__(self, run: RunFolder, *, resume: bool, overwrite: bool) -> None:
        self.run = run
        self._successor = RunFolder(run.path / ".successor")
        self._has_started = False
        for folder in (run, self._successor):  # What a killed process left half done.
            clear_abandoned_drafts(folder.path)
            folder.complete_change()

        self.is_resumed = resume and run.config_path.exists()
        if self.is_resumed:
            is_replacing = self._successor.config_path.exists()
        else:
            is_replacing = any(path.exists() for path in run.contents)
            if is_replacing:
                self._check_is_replaceable(overwrite)
        self.working = self._successor if is_replacing else run

    def start(self) -> None:
        """Call this before writing to `working`, and as late as can be.

        It discards the unfinished successor of an earlier command, unless that is being resumed.
        """
        if self.working is self._successor and not (self.is_resumed or self._has_started):
            self._discard_successor()
            self._successor.path.mkdir(mode=0o700)  # The run that it replaces may be private.
            logger.info("The run in %s stays until its successor has finished.", self.run.path)
        self._has_started = True

    def finish(self) -> None:
        """Call this once `working` holds a finished run."""
        if self.working.checkpoint_path.exists():  # Without one, it was finished before.
            self._write_card()
            self.working.checkpoint_path.unlink()
        if self.working is self.run:
            self._discard_successor()
            return
        self.run.checkpoint_path.unlink(missing_ok=True)
        for pattern in _OWN_LOGS:
            for path in self.run.logs_path.glob(pattern):
                path.unlink()
        self.run.take_files_of(self._successor)

    def _write_card(self) -> None:
        readme = self.run.card_path
        if readme.exists() and not is_card(readme):
            logger.info("%s is your own, so the run gets no model card.", readme)
            return
        self.working.write_card(
            render_card(self.working.read_config(), self.working.read_metrics())
        )

    def _discard_successor(self) -> None:
        self._successor.config_path.unlink(missing_ok=True)  # Without it, the rest is no run.
        if self._successor.path.exists():
            shutil.rmtree(self._successor.path)

    def _check_is_replaceable(self, overwrite: bool) -> None:
        if not self.run.is_run():
            raise InputError(
                f"{self.run.path} holds files that a run would replace. Choose another --out."
            )
        if not overwrite:
            raise InputError(
                f"{self.run.path} holds a run. "
                "Choose another --out, continue it with --resume, or --overwrite it."
            )


@contextmanager
def claimed_run(out: PathLike, *, resume: bool, overwrite: bool) -> Iterator[Destination]:
    """Keeps other processes out of a run folder, and refuses one that may not be written to.

    Args:
        out: The folder. If it had to be made and stays empty, it is removed again.
        resume: Whether to continue the run that it holds, if there is one.
        overwrite: Whether that run may be replaced.
    """
    if resume and overwrite:
        raise InputError("--resume continues a run and --overwrite replaces it. Give one of them.")
    run = RunFolder(output_path(out))
    if not run.is_run():
        check_folder_name(run.path, "a run")
    with leaving_no_empty_folder(run.path), locked(run.path / ".lock", run.path):
        yield Destination(run, resume=resume, overwrite=overwrite)
