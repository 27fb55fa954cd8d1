"""`triplekit.evaluate`: a run's predictions on labelled data, scored."""

import logging
import os
from pathlib import Path
from typing import Any, NamedTuple

from triplekit.data.datasets import find_split
from triplekit.data.reading import read_labelled
from triplekit.errors import InputError
from triplekit.evaluation.coverage import warn_of_unknown_relations
from triplekit.evaluation.matching import MATCHES
from triplekit.evaluation.report import report_on_records
from triplekit.evaluation.seen import SeenFacts
from triplekit.files import PathLike
from triplekit.inference import AUTO
from triplekit.inference.extractor import Extractor
from triplekit.inference.opening import open_model
from triplekit.integrations.labelled import Labelled, as_files, is_in_memory, splits_of
from triplekit.ledger import Ledger
from triplekit.records import Record

logger = logging.getLogger(__name__)


class Predictions(NamedTuple):
    gold: list[Record]
    predicted: list[Record]
    seen: SeenFacts | None


def evaluate(
    run: PathLike,
    dataset: Labelled | None = None,
    *,
    test: Labelled | None = None,
    match: str = "exact",
    precision: str = AUTO,
    threshold: float | None = None,
) -> dict[str, Any]:
    """Returns what `evaluate --json` prints.

    Args:
        run: The folder that training wrote, or its hf:// address.
        dataset: A name, a folder or a DatasetDict, whose test split is scored.
        test: Or a file, a DataFrame, a Dataset or a list of records.
        match: How names are compared: "exact", "last-word" or "first-word".
        precision: "auto", "float32", "bfloat16" or "int8".
        threshold: The lowest score kept, in place of the one fitted on dev.
    """
    if match not in MATCHES:
        raise InputError(f"The match is one of {', '.join(MATCHES)}, not {match!r}.")
    if is_in_memory(dataset) and test is None:
        test = splits_of(dataset, "test").get("test")
        if test is None:
            raise InputError(f"The {type(dataset).__name__} has no test split. Give one as test=.")
        dataset = None
    with as_files({"dataset": dataset, "test": test}) as paths:
        gold, predicted, seen = predict_labelled(
            run, paths["dataset"], paths["test"], precision, threshold
        )
    return report_on_records(gold, predicted, match, seen)


def predict_labelled(
    run: PathLike,
    dataset: PathLike | None,
    test: PathLike | None,
    precision: str,
    threshold: float | None,
) -> Predictions:
    opened = open_model(run, precision, threshold)
    if (dataset is None) == (test is None):
        raise InputError("Give the labelled data as either a dataset or a test file.")
    path = find_split(os.fspath(dataset), "test") if dataset is not None else test
    if path is None:
        raise InputError(f"{dataset} has no file named like test.jsonl. Name the file with --test.")
    if opened.config.training["sources"]["dev"] == str(Path(path).resolve()):
        logger.warning(
            "The run's epoch and threshold were chosen on %s, so this score flatters it.", path
        )
    ledger = Ledger()
    gold = read_labelled(os.fspath(path), ledger, require_triples=False)
    ledger.warn()
    if not any(record.triples for record in gold):
        logger.warning("%s has no triple, so only its false alarms mean anything.", path)
    warn_of_unknown_relations("test", gold, set(opened.config.relations))
    found = list(Extractor.of(opened).extract_records(gold))
    if crowded := sum(not is_complete for _, is_complete in found):
        logger.warning("In %d texts, the decoder left out the weakest candidates.", crowded)
    predicted = [triples.to_record() for triples, _ in found]
    return Predictions(gold, predicted, opened.folder.read_facts())
