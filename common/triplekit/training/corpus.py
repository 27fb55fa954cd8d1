"""The labelled records of a run: read, split and checked before anything slow starts."""

import hashlib
import json
import logging
import os
import random
from dataclasses import dataclass
from pathlib import Path

from triplekit.data.datasets import find_split
from triplekit.data.reading import read_labelled
from triplekit.errors import InputError
from triplekit.evaluation.coverage import warn_of_negative_labels, warn_of_unknown_relations
from triplekit.files import PathLike
from triplekit.ledger import Ledger
from triplekit.recipe import Recipe
from triplekit.records import Record

logger = logging.getLogger(__name__)

_FEWEST_TRIPLES_TO_SPLIT = 50
_MOST_DEV_TEXTS = 2000


@dataclass(frozen=True)
class Sources:
    """A dataset's name or folder, or single files. A file replaces that split of the dataset."""

    dataset: str | None = None
    train: str | None = None
    dev: str | None = None
    test: str | None = None

    @classmethod
    def of(cls, *paths: PathLike | None) -> Sources:
        return cls(*(None if path is None else os.fspath(path) for path in paths))

    def path(self, split: str) -> Path | None:
        if file := getattr(self, split):
            return Path(file)
        return find_split(self.dataset, split) if self.dataset else None  # type: ignore[arg-type]


@dataclass(frozen=True)
class Corpus:
    train: list[Record]
    dev: list[Record]
    test: list[Record]

    def fingerprint(self) -> str:
        """Changes when a text or a triple does. Saved runs hold it, so its form is fixed."""
        digest = hashlib.sha256()
        for record in (*self.train, Record(""), *self.dev):
            triples = [triple.to_json() for triple in record.triples]
            for triple in triples:  # Ids do not change what is learned.
                triple["subject"].pop("id", None)
                triple["object"].pop("id", None)
            digest.update(json.dumps([record.text, triples]).encode())
        return digest.hexdigest()


def read_corpus(sources: Sources, recipe: Recipe, ledger: Ledger) -> Corpus:
    train_path, dev_path, test_path = (sources.path(split) for split in ("train", "dev", "test"))
    if train_path is None:
        where = f"{sources.dataset} has no file named like train.jsonl. " if sources.dataset else ""
        raise InputError(
            f"{where}Give the training data with --dataset NAME|FOLDER or --train FILE."
        )
    train = read_labelled(train_path, ledger)
    test = read_labelled(test_path, ledger, require_triples=False) if test_path else []
    if dev_path:
        dev = read_labelled(dev_path, ledger)
        if dev == test:
            logger.warning(
                "Dev and test hold the same data, "
                "so the test score will flatter the model chosen on dev."
            )
    else:
        train, dev = _hold_out(train, recipe)
    relations = {triple.relation for record in train for triple in record.triples}
    warn_of_negative_labels(relations)
    warn_of_unknown_relations("dev", dev, relations)
    warn_of_unknown_relations("test", test, relations)
    return Corpus(train, dev, test)


def _hold_out(records: list[Record], recipe: Recipe) -> tuple[list[Record], list[Record]]:
    """Copies of a text stay on one side, and each relation keeps an example in training."""
    texts = list(dict.fromkeys(record.text for record in records))
    random.Random(recipe.seed).shuffle(texts)
    rank = {text: index for index, text in enumerate(texts)}
    by_rank = sorted(records, key=lambda record: rank[record.text])
    last_texts = {triple.relation: record.text for record in by_rank for triple in record.triples}
    needed = set(last_texts.values())
    wanted = min(_MOST_DEV_TEXTS, max(1, round(recipe.dev_share * len(texts))))
    held_out = set([text for text in texts if text not in needed][:wanted])
    dev = [record for record in records if record.text in held_out]
    triple_count = sum(len(record.triples) for record in records)
    if triple_count < _FEWEST_TRIPLES_TO_SPLIT or not any(record.triples for record in dev):
        logger.warning(
            "There are too few labels to hold some out, so dev scores are measured on the "
            "training data and say nothing about new text. Give --dev FILE, or label more."
        )
        return records, records
    logger.info("Holding out %d of %d texts as dev data.", len(dev), len(records))
    return [record for record in records if record.text not in held_out], dev
