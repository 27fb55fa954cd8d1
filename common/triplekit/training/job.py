"""`triplekit.train`: from a request to a finished run folder."""

import logging
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from triplekit.data.datasets import SPLITS
from triplekit.errors import InputError
from triplekit.evaluation.report import format_report
from triplekit.files import PathLike
from triplekit.integrations.labelled import Labelled, as_files, is_in_memory, splits_of
from triplekit.runtime import start_tensorflow
from triplekit.storage import RunFolder
from triplekit.training.corpus import Sources
from triplekit.training.destination import Destination, claimed_run
from triplekit.training.plan import Plan, Request, plan_new_run, plan_resumed_run

logger = logging.getLogger(__name__)


def train(
    model: str | None = None,
    dataset: Labelled | None = None,
    *,
    train: Labelled | None = None,
    dev: Labelled | None = None,
    test: Labelled | None = None,
    backbone: PathLike | None = None,
    recipe: str | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    init_from: PathLike | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Does what the `train` command does, and returns the run's metrics.

    Each flag is a keyword: `--learning-rate 3e-5` is `learning_rate=3e-5`. The result also has
    the run's folder, under "run".

    `train`, `dev` and `test` may also be a DataFrame, a Hugging Face Dataset or a list of records,
    and `dataset` a DatasetDict.
    """
    data = {"dataset": dataset, "train": train, "dev": dev, "test": test}
    if is_in_memory(dataset):
        data["dataset"] = None
        for split, rows in splits_of(dataset, "train").items():
            if data[split] is None:
                data[split] = rows
    in_memory = [split for split in data if is_in_memory(data[split])]
    if init_from is not None:
        init_from = RunFolder(init_from).name  # A branch on the hub may move while we read.
    given = given_settings(settings)

    with as_files(data) as paths:
        sources = Sources.of(*paths.values())
        request = Request(model, sources, _text(backbone), recipe, init_from, given)
        if out is None:
            out = _default_folder(request)
        with claimed_run(out, resume=resume, overwrite=overwrite) as destination:
            metrics = fit(request, destination, in_memory)
            destination.finish()
    return {"run": str(destination.run.path), **metrics}


def given_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that were not left open, with paths in full, as a run records them."""
    given = {name: value for name, value in settings.items() if value is not None}
    for name in given.keys() & {"word_vectors", "relations"}:
        given[name] = str(Path(given[name]).expanduser().resolve())
    return given


def fit(
    request: Request, destination: Destination, in_memory: Collection[str] = ()
) -> dict[str, Any]:
    """Trains until the run is finished, and returns its metrics.

    Args:
        request: What to train.
        destination: The run is written to its working folder.
        in_memory: The splits whose files are temporary, and so are not recorded.
    """
    run = destination.working
    if destination.is_resumed:
        run.read_config(for_training=True)
        plan = plan_resumed_run(request, run)
        if metrics := finished_metrics(destination):
            return metrics
    else:
        _check_starting_point(request, destination.run)
        plan = plan_new_run(request)
        _describe_data(plan, in_memory)
    plan.ledger.warn()
    start_tensorflow()  # Only now, so that a mistake above is reported at once.

    from triplekit.training.trainer import Trainer

    trainer = Trainer(plan, run, destination.is_resumed)
    destination.start()
    try:
        return trainer.fit()
    except KeyboardInterrupt:
        logger.info("To continue: train --out %s --resume", destination.run.path)
        raise


def _describe_data(plan: Plan, in_memory: Collection[str]) -> None:
    """Adds to the run's record of its training, from which its card is written."""
    training = plan.config.training
    training["sources"].update(dict.fromkeys(in_memory, "(data that was in memory)"))
    training["sizes"] = {}
    for split in SPLITS:
        records = getattr(plan.corpus, split)
        triple_count = sum(len(record.triples) for record in records)
        training["sizes"][split] = {"texts": len(records), "triples": triple_count}


def finished_metrics(destination: Destination) -> dict[str, Any] | None:
    """The metrics of a resumed run that has nothing left to train, or else None."""
    run = destination.working
    metrics = run.read_metrics()
    # Training saves a checkpoint before its first model, and removes it only at the end.
    has_model_alone = run.weights_path.exists() and not run.checkpoint_path.exists()
    if not (has_model_alone or metrics.get("finished")):
        return None
    if metrics and not metrics["finished"]:
        raise InputError(
            f"{run.checkpoint_path} is missing, so the run cannot be resumed. "
            f"Put it back, or train on from its best model with --init-from {run.path}."
        )
    if not run.weights_path.exists():
        raise InputError(f"{run.weights_path} is missing. Train again with --overwrite.")
    if "test" in metrics:
        try:
            format_report(metrics["test"])
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise run.damaged_metrics("test is not a report as training writes it") from error
    logger.info("%s has already finished.", destination.run.path)
    return metrics or {"finished": True}


def _check_starting_point(request: Request, out: RunFolder) -> None:
    if request.init_from is None:
        return
    source = RunFolder(request.init_from)
    if source.path.resolve() == out.path.resolve():
        raise InputError("--init-from and --out are the same folder. Write the new run to another.")
    source.read_config(for_training=True)


def _text(path: PathLike | None) -> str | None:
    return None if path is None else os.fspath(path)


def _default_folder(request: Request) -> str:
    data = request.sources.dataset or request.sources.train
    if not request.model or not data:
        raise InputError(
            "Give --model and either --dataset or --train, "
            "or continue a run with --out RUN --resume."
        )
    return f"runs/{request.model}-{Path(data).resolve().stem}"
