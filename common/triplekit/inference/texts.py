"""What `Extractor.extract` accepts as texts."""

from collections.abc import Iterable, Iterator

from triplekit.errors import InputError
from triplekit.records import MAX_CHARACTERS


def checked_texts(texts: Iterable[str]) -> Iterator[str]:
    """Yields each text, and raises an `InputError` at the first that cannot be read."""
    if isinstance(texts, str | bytes):
        raise InputError("extract takes a list of texts. For one text, call extract([text]).")
    for number, text in enumerate(texts, 1):
        yield _checked(number, text)


def _checked(number: int, text: str) -> str:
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
