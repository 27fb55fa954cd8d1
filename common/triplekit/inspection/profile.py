"""Counting what a labelled file or dataset holds."""

import dataclasses
import itertools
import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from triplekit.backbones import pretrained
from triplekit.backbones.vocabulary import describe_lstm
from triplekit.data.datasets import NAMES, SPLITS, find_split
from triplekit.data.download import DownloadError
from triplekit.data.reading import read_labelled
from triplekit.errors import InputError
from triplekit.evaluation.coverage import warn_of_negative_labels, warn_of_unknown_relations
from triplekit.evaluation.overlap import OVERLAP_CLASSES, overlap_classes
from triplekit.inspection.ceiling import ceiling
from triplekit.ledger import Ledger
from triplekit.models import MODEL_PACKAGES, model_spec
from triplekit.recipe import LSTM, Recipe, default_backbone
from triplekit.records import Record
from triplekit.text.examples import ExampleSet, make_examples
from triplekit.text.tokenizer import Tokenizer

logger = logging.getLogger(__name__)


def profile(source: str, backbone: str | None, recipe: Recipe) -> dict[str, Any]:
    """The keys are listed in docs/your-data.md."""
    paths = _splits(source)
    ledgers = {name: Ledger() for name in paths}
    splits = {
        name: read_labelled(paths[name], ledgers[name], require_triples=name != "test")
        for name in paths
    }
    backbone = backbone or default_backbone(source)
    known_texts = (record.text for record in next(iter(splits.values())))
    tokenizer = (
        describe_lstm(known_texts, None)[1]
        if backbone == LSTM
        else pretrained.load_tokenizer(backbone)
    )
    described = {
        name: _describe(records, tokenizer, recipe, ledgers[name])
        for name, records in splits.items()
    }
    warn_of_negative_labels(
        {relation for split in described.values() for relation in split["relations"]}
    )
    if "train" in splits:
        for name in ("dev", "test"):
            warn_of_unknown_relations(
                name, splits.get(name, []), set(described["train"]["relations"])
            )
    texts = {name: {record.text for record in records} for name, records in splits.items()}
    return {
        "backbone": backbone,
        "max_length": recipe.max_length,
        "splits": {name: {"path": str(paths[name]), **described[name]} for name in paths},
        "shared_texts": {
            f"{a} and {b}": len(texts[a] & texts[b]) for a, b in itertools.combinations(texts, 2)
        },
    }


def _splits(source: str) -> dict[str, Path]:
    """A dataset's splits, or else the source as a whole."""
    if Path(source).is_file() or source == "-":
        return {"data": Path(source)}
    if source not in NAMES and not Path(source).exists():
        raise InputError(
            f"{source} is not a file, a folder or a known dataset. The known ones are {', '.join(NAMES)}."
        )
    paths, failures = {}, []
    for split in SPLITS:
        try:
            if path := find_split(source, split):
                paths[str(split)] = path
        except DownloadError as error:
            failures.append(error)
    if failures and not paths:
        raise failures[0]
    for failure in failures:
        logger.warning("%s", failure)
    return paths or {"data": Path(source)}


def _describe(
    records: Sequence[Record], tokenizer: Tokenizer, recipe: Recipe, ledger: Ledger
) -> dict[str, Any]:
    data = make_examples(records, tokenizer, recipe, ledger)
    triples = [triple for record in records for triple in record.triples]
    types = Counter(
        entity.type
        for triple in triples
        for entity in (triple.subject, triple.object)
        if entity.type
    )
    overlap = Counter(name for record in records for name in overlap_classes(record.triples))
    lengths = np.percentile(
        [len(tokens) for tokens in data.tokens] or [0], [50, 95, 100], method="higher"
    ).tolist()
    unknown_id = tokenizer.backend.token_to_id("[UNK]") or tokenizer.backend.token_to_id("<unk>")
    return {
        "texts": len(records),
        "triples": len(triples),
        "texts_without_triples": sum(not record.triples for record in records),
        "repeated_texts": len(records) - len({record.text for record in records}),
        "windows": len(data.examples),
        "tokens": dict(zip(("median", "95th_percentile", "longest"), lengths, strict=True)),
        "unknown_tokens": sum(tokens.ids.count(unknown_id) for tokens in data.tokens),
        "overlap": {name: overlap[name] for name in OVERLAP_CLASSES},
        "relations": dict(Counter(triple.relation for triple in triples).most_common()),
        "entity_types": dict(types.most_common()),
        "best_f1": {name: _best_f1(name, records, data) for name in MODEL_PACKAGES},
        **{outcome: ledger.count(outcome) for outcome in ("lost", "repaired", "skipped")},  # type: ignore[arg-type]
        "labels": [dataclasses.asdict(entry) for entry in ledger.entries],
    }


def _best_f1(model: str, records: Sequence[Record], data: ExampleSet) -> float:
    spec = model_spec(model)
    config = spec.config_type()
    return ceiling(records, data, lambda example: spec.recoverable(config, example.triples)).f1
