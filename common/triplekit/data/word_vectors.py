"""GloVe's text format: a word and its numbers on each line. word2vec and fastText add a header."""

from collections.abc import Iterator

import numpy as np

from triplekit.data.sources import open_source
from triplekit.errors import InputError


def read_word_vectors(path: str) -> Iterator[tuple[str, np.ndarray]]:
    """In the file's order, which by custom is the commonest word first."""
    with open_source(path) as source:
        first, *others = (line.split() for line in source.opening.values())
        has_header = bool(others) and len(first) == 2 and first[1] == str(len(others[0]) - 1)
        width = len(others[0] if has_header else first) - 1
        filled = ((number, line.rstrip()) for number, line in source.lines() if line.strip())
        if has_header:
            next(filled)
        for number, line in filled:
            # A few of GloVe's words hold a space.
            word, *numbers = line.replace("\t", " ").rsplit(" ", width)
            try:
                vector = np.array(numbers, "float32")
            except ValueError:
                vector = np.empty(0)
            if not width or len(vector) != width or not np.isfinite(vector).all():
                raise InputError(
                    f"{source.place(number)}: this is not a word and {width or 'its'} numbers. "
                    "Give word vectors in GloVe's text format."
                )
            yield word, vector
