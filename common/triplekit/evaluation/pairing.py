"""Finding each labelled text's predictions in a file made elsewhere."""

import os
from collections.abc import Sequence

from triplekit.errors import InputError
from triplekit.records import Record

_FIX = "Predict on the file of labels itself, so that both hold the same records."
_EXCERPT = 30


def pair_predictions(gold: Sequence[Record], predictions: Sequence[Record]) -> Sequence[Record]:
    """The predicted records in gold's order, paired by id if both sides have unique ids."""
    gold_by_id = _by_id(gold)
    predictions_by_id = _by_id(predictions)
    if gold_by_id and predictions_by_id:
        _check_ids(gold_by_id, predictions_by_id, "predictions")
        _check_ids(predictions_by_id, gold_by_id, "labels")
        predictions = [predictions_by_id[key] for key in gold_by_id]
        rule = "paired by id"
    else:
        rule = "paired by order, for lack of unique ids on both sides"
    for labelled, predicted in zip(gold, predictions, strict=False):
        _check_texts(labelled, predicted, rule)
    if len(gold) != len(predictions):
        extra = max(gold, predictions, key=len)[min(len(gold), len(predictions))]
        raise InputError(
            f"{extra.place}: this record has no counterpart; the labels have {len(gold)} records "
            f"and the predictions {len(predictions)}. {_FIX}"
        )
    return predictions


def _by_id(records: Sequence[Record]) -> dict[str, Record]:
    """Empty unless every record has an id of its own. 7 and "7" are one id, as in a table."""
    by_id = {str(record.id): record for record in records if record.id is not None}
    return by_id if len(by_id) == len(records) else {}


def _check_ids(ours: dict[str, Record], theirs: dict[str, Record], their_name: str) -> None:
    if absent := [key for key in ours if key not in theirs]:
        raise InputError(
            f"{ours[absent[0]].place}: the {their_name} have no record with id {absent[0]!r} "
            f"({len(absent)} of {len(ours)} ids are absent). {_FIX}"
        )


def _check_texts(labelled: Record, predicted: Record, rule: str) -> None:
    if labelled.text != predicted.text:
        at = len(os.path.commonprefix([labelled.text, predicted.text]))
        around = slice(max(at - _EXCERPT, 0), at + _EXCERPT)
        raise InputError(
            f"{predicted.place}: the text differs from that of {labelled.place} "
            f"at character {at}: {predicted.text[around]!r} against {labelled.text[around]!r} "
            f"({rule}). {_FIX}"
        )
