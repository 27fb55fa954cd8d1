"""Reading GloVe's text format: a word and its numbers on each line. word2vec's and fastText's add a header."""

from collections.abc import Iterator

import numpy as np

from triplekit.data.sources import open_lines
from triplekit.errors import InputError


def read_word_vectors(path: str) -> Iterator[tuple[str, np.ndarray]]:
    """In the file's order, which by custom is the commonest word first."""
    with open_lines(path) as lines:
        first, *others = (line.split() for line in lines.peek(2))
        has_header = bool(others) and len(first) == 2 and first[1] == str(len(others[0]) - 1)
        width = len(others[0] if has_header else first) - 1
        filled = (line.rstrip() for line in lines if line.strip())
        if has_header:
            next(filled)
        for line in filled:
            word, *numbers = line.replace("\t", " ").rsplit(
                " ", width
            )  # A few of GloVe's words hold a space.
            try:
                vector = np.array(numbers, "float32")
            except ValueError:
                vector = np.empty(0)
            if not width or len(vector) != width or not np.isfinite(vector).all():
                expected = f"a word and {width or 'its'} numbers"
                raise InputError(
                    f"{lines.place()}: this is not {expected}. Give word vectors in GloVe's text format."
                )
            yield word, vector
