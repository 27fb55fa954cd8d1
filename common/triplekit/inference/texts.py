"""What `Extractor.extract` accepts as texts."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from triplekit.data.columns import text_candidates
from triplekit.errors import InputError
from triplekit.integrations.frames import is_missing, rows_of
from triplekit.records import MAX_CHARACTERS, Record


def checked_texts(texts: Iterable[Any]) -> Iterator[str]:
    """Yields each text as it is read, and raises an `InputError` at the first that cannot be.

    Args:
        texts: Strings, records, or rows that have a text column, in a table or any iterable.
    """
    if isinstance(texts, str | bytes):
        raise InputError("extract takes a list of texts. For one text, call extract([text]).")
    if isinstance(texts, os.PathLike):
        raise InputError("extract takes texts, not a path. Read the file, or give it to predict.")
    rows = rows_of(texts, lambda names: [_text_column(names, f"The {type(texts).__name__}")])
    for number, row in enumerate(rows, 1):
        yield _checked(number, _text_of(number, row))


def _text_of(number: int, row: Any) -> Any:
    if isinstance(row, Record):
        return row.text
    if not isinstance(row, Mapping):
        return row
    cells = {str(name): cell for name, cell in row.items()}
    return cells[_text_column(list(cells), f"Row {number}")]


def _text_column(names: list[str], owner: str) -> str:
    """By the rule that `predict` has for a file's columns."""
    found = text_candidates(names, None)
    if len(found) == 1:
        return found[0]
    advice = "Give the column that holds the texts, as in extract(data[name])."
    if found:
        choices = " or ".join(f'"{name}"' for name in found)
        raise InputError(f"{owner} may have its text in {choices}. {advice}")
    raise InputError(f'{owner} has no column "text" among {names[:12]}. {advice}')


def _checked(number: int, text: Any) -> str:
    if is_missing(text):
        raise InputError(
            f'Text {number} is missing ({text}). Leave its row out, or put "" in its place.'
        )
    if not isinstance(text, str):
        raise InputError(f"Text {number} is of type {type(text).__name__}, not str.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"Text {number} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}. "
            "Split it."
        )
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"Text {number} has half of a surrogate pair at character {error.start}. Remove it."
        ) from error
    return text
