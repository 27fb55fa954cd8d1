"""Labelled data in memory, for `train` and `evaluate`.

It is written to a temporary file, so that the one reader of files checks it and counts its labels.
"""

import csv
import itertools
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from triplekit.data.datasets import split_named
from triplekit.data.formats import table
from triplekit.errors import InputError
from triplekit.files import PathLike, scratch_folder
from triplekit.inference.results import Triples
from triplekit.integrations.frames import is_missing, rows_of
from triplekit.records import Entity, Record, Triple

# A path, or rows: a DataFrame, a Hugging Face dataset, or an iterable of records or dictionaries.
type Labelled = PathLike | Iterable[Any]


def is_in_memory(data: object) -> bool:
    return data is not None and not isinstance(data, str | os.PathLike)


def splits_of(dataset: Any, default: str) -> dict[str, Any]:
    """The splits of a dataset in memory, under the names "train", "dev" and "test".

    Args:
        dataset: A mapping from splits' names to rows, such as a DatasetDict, or one split's rows.
        default: The split that rows alone stand for.
    """
    if not isinstance(dataset, Mapping):
        return {default: dataset}
    splits: dict[str, Any] = {}
    for name, rows in dataset.items():
        split = split_named(str(name))
        if split is None or split in splits:
            raise InputError(
                f"Cannot tell which split {name!r} of the {type(dataset).__name__} is. "
                "Give each split by itself, as train=, dev= or test=."
            )
        splits[split] = rows
    return splits


@contextmanager
def as_files(splits: Mapping[str, Any]) -> Iterator[dict[str, PathLike | None]]:
    """Yields the same splits, with a temporary file in place of each that is in memory."""
    paths = dict(splits)
    in_memory = [split for split in splits if is_in_memory(splits[split])]
    if not in_memory:
        yield paths
        return
    with scratch_folder() as folder:
        for split in in_memory:
            paths[split] = _write(splits[split], folder, split)
        try:
            yield paths
        except InputError as error:  # The folder will be gone by the time that this is read.
            raise InputError(str(error).replace(f"{folder}{os.sep}", "")) from error


def _write(data: Any, folder: Path, split: str) -> Path:
    """The file is named after the data, since the reader's messages quote its name."""
    kind = type(data).__name__
    rows = _dictionaries(data, f"the {split} {kind}")
    first = next(rows, None)
    if first is None:
        raise InputError(f"The {split} {kind} has no rows.")
    has_a_triple_a_row = table.matches(list(first))
    suffix = ".csv" if has_a_triple_a_row else ".jsonl"
    path = folder / f"{split}-{kind}{suffix}"
    # Half of a surrogate pair is written too, so that the reader can name its line.
    with path.open("w", encoding="utf-8", errors="surrogatepass", newline="") as file:
        if has_a_triple_a_row:
            _write_table([first, *rows], file)
        else:
            for row in itertools.chain([first], rows):
                file.write(json.dumps(row, default=str) + "\n")
    return path


def _write_table(rows: list[dict[str, Any]], file: IO[str]) -> None:
    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(file, names)
    writer.writeheader()
    writer.writerows(rows)


def _dictionaries(data: Any, name: str) -> Iterator[dict[str, Any]]:
    for number, row in enumerate(rows_of(data), 1):
        if isinstance(row, Triples):
            row = row.to_record()
        if isinstance(row, Record):
            row = row.to_json()
        if not isinstance(row, Mapping):
            raise InputError(
                f"Row {number} of {name} is of type {type(row).__name__}. Labelled data is "
                'a path, or rows with "text" and either "triples" or "subject", "relation" and '
                '"object".'
            )
        yield _as_json(row)


def _as_json(value: Any) -> Any:
    """Undoes what tables do to values: arrays for lists, NaN for gaps, and 12.0 for 12."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(each) for each in value]
    if isinstance(value, Triple | Entity):
        return _as_json(value.to_json())
    if is_missing(value):
        return None
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value
