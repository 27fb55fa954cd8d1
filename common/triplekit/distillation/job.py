"""`triplekit.distill`: a teacher labels texts, and a student trains on those and on its data."""

import dataclasses
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from triplekit.data.sources import Rejected
from triplekit.data.texts import stream_texts
from triplekit.data.writing import write_labelled
from triplekit.distillation.variants import swapped_texts
from triplekit.errors import InputError
from triplekit.files import PathLike
from triplekit.inference.extractor import Extractor
from triplekit.inference.opening import OpenRun, open_run
from triplekit.ledger import Ledger
from triplekit.outputs import output_path
from triplekit.recipe import SMALL_BACKBONE, Recipe
from triplekit.records import Record
from triplekit.storage import RunFolder
from triplekit.training.corpus import Corpus, Sources, read_corpus
from triplekit.training.destination import claimed_run
from triplekit.training.job import finished_metrics, fit, given_settings
from triplekit.training.plan import Request, check_request

logger = logging.getLogger(__name__)

_INHERITED = ("max_length", "mentions", "entity_types", "all_mentions", "tidy_names")


def distill(
    run: PathLike,
    backbone: PathLike = SMALL_BACKBONE,
    *,
    out: PathLike,
    unlabelled: Sequence[PathLike] | PathLike = (),
    column: str | None = None,
    variants: int | None = None,
    dataset: PathLike | None = None,
    train: PathLike | None = None,
    dev: PathLike | None = None,
    test: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Does what the `distill` command does, and returns what `train` returns.

    Each flag is a keyword, and so are `train`'s settings.
    """
    teacher = open_run(run)
    training = teacher.folder.read_config(for_training=True).training
    if output_path(out).resolve() == teacher.folder.path.resolve():
        raise InputError("--out is the teacher's own folder. Write the student to another.")
    if isinstance(unlabelled, str | os.PathLike):
        unlabelled = [unlabelled]
    if variants is None:
        variants = 0 if unlabelled else 1
    if variants < 0:
        raise InputError(f"--variants must be at least 0, not {variants}.")
    recipe = Recipe.from_saved(training["settings"])
    settings = {name: getattr(recipe, name) for name in _INHERITED} | given_settings(settings)
    sources = Sources.of(dataset, train, dev, test)
    if not (sources.dataset or sources.train):
        given = {split: path for split, path in dataclasses.asdict(sources).items() if path}
        sources = Sources(**training["sources"] | given)
    request = Request(teacher.config.model, sources, os.fspath(backbone), None, None, settings)

    with claimed_run(out, resume=resume, overwrite=overwrite) as destination:
        train_path, dev_path = _label_paths(destination.working)
        if not destination.is_resumed:
            check_request(request)  # Before the labelling, which can take hours.
            corpus = _teachers_corpus(recipe, sources)
            texts = [
                *_unlabelled_texts(unlabelled, column),
                *swapped_texts(corpus.train, variants, settings.get("seed", 0)),
            ]
            taught = _label(teacher, texts, corpus)
            destination.start()
            write_labelled([*corpus.train, *taught], train_path, "records", Ledger())
            write_labelled(corpus.dev, dev_path, "records", Ledger())
        metrics = finished_metrics(destination) if destination.is_resumed else None
        if metrics is None:
            labels = Sources.of(None, train_path, dev_path, sources.path("test"))
            metrics = fit(dataclasses.replace(request, sources=labels), destination)
        # They hold the user's texts, and a finished run gets passed around.
        for path in (train_path, dev_path, *_label_paths(destination.run)):
            path.unlink(missing_ok=True)
        destination.finish()
    return {"run": str(destination.run.path), **metrics}


def _label_paths(student: RunFolder) -> list[Path]:
    return [student.path / f"distillation-{split}.jsonl" for split in ("train", "dev")]


def _teachers_corpus(recipe: Recipe, sources: Sources) -> Corpus:
    """With the teacher's recipe, so that the same texts are held out."""
    if sources.train and not Path(sources.train).exists():
        raise InputError(
            f"The teacher's training data, {sources.train}, is not there. "
            "Name it with --train FILE."
        )
    ledger = Ledger()
    corpus = read_corpus(sources, recipe, ledger)
    ledger.warn()  # The student reads a clean copy, and would not know of the labels lost here.
    return corpus


def _unlabelled_texts(paths: Sequence[PathLike], column: str | None) -> Iterator[str]:
    for record in stream_texts([os.fspath(path) for path in paths], column=column):
        if isinstance(record, Rejected):
            logger.warning("rejected %s", record)
        else:
            yield record.text


def _label(teacher: OpenRun, texts: list[str], corpus: Corpus) -> list[Record]:
    """Texts with labels of their own are passed over, so dev and test stay unseen."""
    labelled = {record.text for record in (*corpus.train, *corpus.dev, *corpus.test)}
    new = [text for text in dict.fromkeys(texts) if text not in labelled]
    if not new:
        raise InputError(
            "The teacher has no new text to label. Give --unlabelled FILE, or --variants 1."
        )
    logger.info(
        "The teacher labels %d texts; %d more repeat others or have labels.",
        len(new),
        len(texts) - len(new),
    )
    found = Extractor.of(teacher).extract(tqdm(new, unit="text", mininterval=5, leave=False))
    return [triples.to_record() for triples in found]
