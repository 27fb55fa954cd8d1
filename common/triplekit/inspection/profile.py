"""Counting what a labelled file or dataset holds."""

import dataclasses
import itertools
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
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
from triplekit.ledger import OUTCOMES, Ledger
from triplekit.models import MODEL_PACKAGES, TokenTriple, model_spec
from triplekit.recipe import LSTM, Recipe, default_backbone
from triplekit.records import Record
from triplekit.text.examples import Example, ExampleSet, make_examples
from triplekit.text.tokenizer import Tokenizer

logger = logging.getLogger(__name__)

type _LabelKey = tuple[int, ...]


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
        name: _describe(records, tokenizer, recipe, ledgers[name], is_lstm=backbone == LSTM)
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
            f"{source} is not a file, a folder or a known dataset. "
            f"The known ones are {', '.join(NAMES)}."
        )
    paths = {}
    failures = []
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
    records: Sequence[Record], tokenizer: Tokenizer, recipe: Recipe, ledger: Ledger, is_lstm: bool
) -> dict[str, Any]:
    lost_on_reading = ledger.count("lost", "triple")
    data = make_examples(records, tokenizer, recipe, ledger)
    triples = [triple for record in records for triple in record.triples]
    types = Counter(
        entity.type for record in records for entity in record.mentions() if entity.type
    )
    overlap = Counter(name for record in records for name in overlap_classes(record.triples))
    lengths = np.percentile(
        [len(tokens) for tokens in data.tokens] or [0], [50, 95, 100], method="higher"
    ).tolist()
    unknown_id = tokenizer.unknown_id
    # The LSTM has no token for any new word, and learns to tag such words by their context.
    unreadable = _unreadable_labels(data, None if is_lstm else unknown_id)
    return {
        "texts": len(records),
        "triples": len(triples),
        "texts_without_triples": sum(not each.triples and not each.partial for each in records),
        "partial_texts": sum(record.partial for record in records),
        "repeated_texts": len(records) - len({record.text for record in records}),
        "windows": len(data.examples),
        "tokens": dict(zip(("median", "95th_percentile", "longest"), lengths, strict=True)),
        "unknown_tokens": sum(tokens.ids.count(unknown_id) for tokens in data.tokens),
        "labels_of_unknown_tokens": len(unreadable),
        "overlap": {name: overlap[name] for name in OVERLAP_CLASSES},
        "relations": dict(Counter(triple.relation for triple in triples).most_common()),
        "entity_types": dict(types.most_common()),
        "best_f1": {
            name: _best_f1(name, records, data, unreadable, lost_on_reading)
            for name in MODEL_PACKAGES
        },
        **{outcome: ledger.count(outcome) for outcome in OUTCOMES},
        "labels": [dataclasses.asdict(entry) for entry in ledger.entries],
    }


def _unreadable_labels(data: ExampleSet, unknown_id: int | None) -> set[_LabelKey]:
    """Those with an entity that is mostly unknown tokens, whose name the model cannot see."""
    unreadable = set()
    for example in data.examples:
        for triple in example.triples:
            for first, last in (triple[:2], triple[2:4]):
                ids = example.token_ids[first : last + 1]
                if 2 * sum(id == unknown_id for id in ids) > len(ids):
                    unreadable.add(_key(example, triple))
    return unreadable


def _key(example: Example, triple: TokenTriple) -> _LabelKey:
    """The same in every window that holds the label."""
    tokens = (example.window.start + position for position in triple[:4])
    return example.record, triple.relation, *tokens


def _best_f1(
    model: str, records: Sequence[Record], data: ExampleSet, unreadable: set[_LabelKey], lost: int
) -> float:
    """Unreadable labels count as missed, as do the `lost` that never reached `records`."""
    spec = model_spec(model)
    config = spec.config_type()

    def decode(example: Example) -> Iterable[TokenTriple]:
        readable = [each for each in example.triples if _key(example, each) not in unreadable]
        return spec.recoverable(config, readable)

    best = ceiling(records, data, decode)
    return dataclasses.replace(best, gold=best.gold + lost).f1
