"""Texts in, triples out."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from triplekit.errors import InputError
from triplekit.inference import PRECISIONS
from triplekit.inference.batching import batches
from triplekit.records import Entity, Triple
from triplekit.runtime import start_tensorflow
from triplekit.storage import RunConfig, RunFolder
from triplekit.text.tokenizer import Tokenizer, Tokens
from triplekit.text.windows import Window

logger = logging.getLogger(__name__)

MAX_CHARACTERS = 100_000_000  # In one text.
_TEXTS_AT_ONCE = _WINDOWS_AT_ONCE = 4096


class Forward(Protocol):
    """Runs `TripleNetwork.extract` on arrays."""

    batch_tokens: int

    def __call__(self, token_ids: np.ndarray, padding_mask: np.ndarray, threshold: float) -> dict[str, np.ndarray]: ...


class Extractor:
    """A trained model. `Extractor.load("runs/nyt").extract(["Ann lives in Rome."])`"""

    def __init__(self, config: RunConfig, tokenizer: Tokenizer, forward: Forward) -> None:
        self.config = config
        self.tokenizer = tokenizer
        self._forward = forward

    @classmethod
    def load(cls, run: str | Path, precision: str = "float32") -> "Extractor":
        """Opens the folder that training wrote. `precision` is "float32" or "int8"."""
        if precision not in PRECISIONS:
            raise InputError(f"The precision is one of {', '.join(PRECISIONS)}, not {precision!r}.")
        folder = RunFolder(run)
        config, tokenizer = folder.read_config(), folder.read_tokenizer()
        folder.require_weights()
        start_tensorflow()

        from triplekit.inference.compiled import CompiledNetwork
        from triplekit.modeling.weights import load_network

        return cls(config, tokenizer, CompiledNetwork(load_network(folder, config)))

    @property
    def relations(self) -> list[str]:
        return list(self.config.relations)

    def extract(self, texts: Iterable[str], threshold: float | None = None) -> list[list[Triple]]:
        """One list of triples for each text, in reading order. `threshold` replaces the one fitted on dev."""
        results = []
        for triples, is_complete in self.extract_checked(texts, threshold):
            if not is_complete:
                logger.warning(
                    "Text %d has more candidates in one window than the decoder weighs, so the weakest were left out. "
                    "Raise the threshold, or train for longer.",
                    len(results) + 1,
                )
            results.append(triples)
        return results

    def extract_checked(
        self, texts: Iterable[str], threshold: float | None = None
    ) -> Iterator[tuple[list[Triple], bool]]:
        """Yields each text's triples, with False if a limit of the decoder made it leave out the weakest."""
        if isinstance(texts, str | bytes):
            raise InputError("extract takes a list of texts. For one text, call extract([text]).")
        threshold = self.config.threshold if threshold is None else threshold
        if not 0 < threshold <= 1:
            raise InputError(f"The threshold must be above 0 and at most 1, not {threshold}.")
        checked = itertools.starmap(_checked, enumerate(texts, 1))
        while group := list(itertools.islice(checked, _TEXTS_AT_ONCE)):
            yield from self._extract_group(group, threshold)

    def _extract_group(self, texts: Sequence[str], threshold: float) -> Iterator[tuple[list[Triple], bool]]:
        tokenized = self.tokenizer.tokenize(texts)
        found: list[dict[tuple, Triple]] = [{} for _ in texts]
        is_complete = [True] * len(texts)
        split, max_length = self.config.windowing.split, self.config.windowing.max_length
        windows = ((owner, window) for owner, tokens in enumerate(tokenized) for window in split(tokens))
        while group := list(itertools.islice(windows, _WINDOWS_AT_ONCE)):
            ids = [self.tokenizer.window_ids(tokenized[owner], window.start, window.stop) for owner, window in group]
            for members, token_ids, padding_mask in batches(ids, max_length, self._forward.batch_tokens):
                decoded = self._forward(token_ids, padding_mask, threshold)
                for row in np.flatnonzero(decoded["overflow"][: len(members)]):
                    is_complete[group[members[row]][0]] = False
                for row, *token_triple in self._rows(decoded, len(members)):
                    owner, window = group[members[row]]
                    if triple := self._triple(tokenized[owner], window, *token_triple):
                        _keep_best(found[owner], triple)
        for triples, complete in zip(found, is_complete, strict=True):
            yield [triples[key] for key in sorted(triples)], complete

    def _rows(self, decoded: dict[str, np.ndarray], row_count: int) -> Iterator[tuple]:
        """(row, spans, relation, score, types) of each filled slot, as plain Python values."""
        filled = np.nonzero(decoded["score"][:row_count])
        columns = [decoded[name][filled].tolist() for name in ("spans", "relation", "score")]
        types = decoded["types"][filled].tolist() if "types" in decoded else itertools.repeat(None)
        return zip(filled[0].tolist(), *columns, types, strict=False)

    def _triple(
        self, tokens: Tokens, window: Window, spans: list[int], relation: int, score: float, types: list[int] | None
    ) -> Triple | None:
        spans = [window.token_at(position) for position in spans]
        if not window.owns(min(spans), max(spans)):
            return None
        entities = []
        for role in (0, 1):
            start, end = tokens.characters(spans[2 * role], spans[2 * role + 1])
            type_name = self.config.entity_types[types[role]] if types else None
            entities.append(Entity(tokens.text[start:end], start, end, type_name))
        return Triple(entities[0], self.config.relations[relation], entities[1], round(score, 4))


def _keep_best(found: dict[tuple, Triple], triple: Triple) -> None:
    """Tokens that share a character can spell one triple twice."""
    key = (triple.subject.span, triple.object.span, triple.relation)
    if key not in found or (found[key].score or 0) < (triple.score or 0):
        found[key] = triple


def _checked(number: int, text: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"Text {number} is of type {type(text).__name__}, not str.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"Text {number} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}. Split it.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"Text {number} has half of a surrogate pair at character {error.start}. Remove it.") from error
    return text
