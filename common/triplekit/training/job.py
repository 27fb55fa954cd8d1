"""`triplekit.train`: from a request to a finished run folder."""

import logging
import os
import shutil
from pathlib import Path
from typing import Any

import filelock

from triplekit.errors import InputError
from triplekit.files import PathLike
from triplekit.runtime import start_tensorflow
from triplekit.storage import RunFolder
from triplekit.training.corpus import Sources
from triplekit.training.plan import Request, plan_new_run, plan_resumed_run

logger = logging.getLogger(__name__)


def train(
    model: str | None = None,
    dataset: PathLike | None = None,
    *,
    train: PathLike | None = None,
    dev: PathLike | None = None,
    test: PathLike | None = None,
    backbone: PathLike | None = None,
    recipe: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    init_from: PathLike | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Does what the `train` command does, and returns the run's metrics with its folder under "run".

    Each flag is a keyword: `--learning-rate 3e-5` is `learning_rate=3e-5`.
    """
    sources = Sources.of(dataset, train, dev, test)
    given = {name: value for name, value in settings.items() if value is not None}
    given |= {
        name: str(Path(given[name]).expanduser().resolve())
        for name in given.keys() & {"word_vectors", "relations"}
    }
    request = Request(model, sources, _text(backbone), recipe, _text(init_from), given)
    run = RunFolder(_text(out) or _default_folder(request))
    is_resumed = check_is_free(run, request, resume, overwrite)
    plan = plan_resumed_run(request, run) if is_resumed else plan_new_run(request)
    plan.ledger.warn()
    start_tensorflow()  # Only now, so that a mistake above is reported at once.

    from triplekit.training.trainer import Trainer

    run.path.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(run.path / ".lock", blocking=False):
            if is_resumed and (result := finished_result(run)):
                return result
            trainer = Trainer(plan, run, is_resumed)
            if not is_resumed:
                check_is_free(
                    run, request, False, overwrite
                )  # Another process may have been quicker.
                _clear(run)
            return {"run": str(run.path), **trainer.fit()}
    except filelock.Timeout:
        raise InputError(
            f"Another process is training in {run.path}. Stop it, or choose another --out."
        ) from None


def finished_result(run: RunFolder) -> dict[str, Any] | None:
    """What `train` returns for a run that has nothing left to do."""
    if not (metrics := run.read_metrics()).get("finished"):
        return None
    logger.info("%s has already finished.", run.path)
    return {"run": str(run.path), **metrics}


def _text(path: PathLike | None) -> str | None:
    return None if path is None else os.fspath(path)


def _default_folder(request: Request) -> str:
    data = request.sources.dataset or request.sources.train
    if not request.model or not data:
        raise InputError(
            "Give --model and either --dataset or --train, or continue a run with --out RUN --resume."
        )
    return f"runs/{request.model}-{Path(data).resolve().stem}"


def check_is_free(run: RunFolder, request: Request, resume: bool, overwrite: bool) -> bool:
    """Refuses a folder that may not be written to. Returns whether it holds a run to continue."""
    if resume and overwrite:
        raise InputError("--resume continues a run and --overwrite replaces it. Give one of them.")
    if resume and run.config_path.exists():
        return True
    if run.path.exists() and not run.path.is_dir():
        raise InputError(f"{run.path} is a file. Give --out a folder.")
    if not any(path.exists() for path in run.contents):
        return False
    try:
        run.read_config()
    except InputError:
        raise InputError(
            f"{run.path} holds files that a run would replace. Choose another --out."
        ) from None
    if request.init_from and Path(request.init_from).resolve() == run.path.resolve():
        raise InputError("--init-from and --out are the same folder. Write the new run to another.")
    if not overwrite:
        raise InputError(
            f"{run.path} holds a run. Choose another --out, continue it with --resume, or --overwrite it."
        )
    return False


def _clear(run: RunFolder) -> None:
    """Removes an earlier run's own files, and nothing else that the folder holds."""
    for path in run.contents:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
