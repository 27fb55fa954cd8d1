"""Texts in, triples out."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from triplekit.errors import InputError
from triplekit.files import PathLike
from triplekit.inference import checked_threshold
from triplekit.inference.opening import OpenRun, open_run
from triplekit.inference.results import Results, Triples
from triplekit.records import MAX_CHARACTERS, Entity, Triple
from triplekit.storage import RunConfig
from triplekit.text.tokenizer import Tokenizer, Tokens
from triplekit.text.windows import Window

if TYPE_CHECKING:
    from triplekit.inference.compiled import CompiledNetwork

logger = logging.getLogger(__name__)

_SHORT_TEXT = 1000  # Characters.
_TEXTS_AT_ONCE = _WINDOWS_AT_ONCE = 4096


class Extractor:
    """A trained model. `Extractor.load("runs/nyt").extract(["Ann lives in Rome."])`"""

    def __init__(self, config: RunConfig, tokenizer: Tokenizer, network: CompiledNetwork) -> None:
        self.config = config
        self.tokenizer = tokenizer
        self._network = network

    @classmethod
    def load(cls, run: PathLike, precision: str = "float32") -> Extractor:
        """Opens the folder that training wrote. `precision` is "float32", "bfloat16" or "int8"."""
        return cls.of(open_run(run, precision))

    @classmethod
    def of(cls, run: OpenRun) -> Extractor:
        return cls(run.config, run.tokenizer, run.load_network())

    @property
    def relations(self) -> list[str]:
        return list(self.config.relations)

    def warm_up(self) -> None:
        """Compiles every input shape now, so that no later call waits for XLA."""
        self._network.warm_up(self.config.threshold)

    def batch_class(self, texts: Sequence[str]) -> int | None:
        """Single short texts of one class are cheapest to extract from together. All other requests have none."""
        if len(texts) != 1 or len(texts[0]) > _SHORT_TEXT:
            return None
        return self._network.batch_class(len(self.tokenizer.backend.encode(_checked(1, texts[0]))))

    def extract(self, texts: Iterable[str], threshold: float | None = None) -> list[list[Triple]]:
        """One list of triples for each text, in reading order. `threshold` replaces the one fitted on dev."""
        results = Results()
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
        threshold = self.config.threshold if threshold is None else checked_threshold(threshold)
        checked = itertools.starmap(_checked, enumerate(texts, 1))
        while group := list(itertools.islice(checked, _TEXTS_AT_ONCE)):
            yield from self._extract_group(group, threshold)

    def _extract_group(
        self, texts: Sequence[str], threshold: float
    ) -> Iterator[tuple[list[Triple], bool]]:
        tokenized = self.tokenizer.tokenize(texts)
        found: list[dict[tuple, Triple]] = [{} for _ in texts]
        is_complete = [True] * len(texts)
        split = self.config.windowing.split
        windows = (
            (owner, window) for owner, tokens in enumerate(tokenized) for window in split(tokens)
        )
        while group := list(itertools.islice(windows, _WINDOWS_AT_ONCE)):
            ids = [
                self.tokenizer.window_ids(tokenized[owner], window.start, window.stop)
                for owner, window in group
            ]
            for members, decoded in self._network.read(ids, threshold):
                for member in members[decoded["overflow"]]:
                    is_complete[group[member][0]] = False
                columns = [
                    decoded[name].tolist() for name in ("spans", "relation", "score", "types")
                ]
                for member, *token_triple in zip(
                    members[decoded["window"]].tolist(), *columns, strict=True
                ):
                    owner, window = group[member]
                    if triple := self._triple(tokenized[owner], window, *token_triple):
                        _keep_best(found[owner], triple)
        for text, triples, complete in zip(texts, found, is_complete, strict=True):
            yield Triples((triples[key] for key in sorted(triples)), text), complete

    def _triple(
        self,
        tokens: Tokens,
        window: Window,
        spans: list[int],
        relation: int,
        score: float,
        types: list[int],
    ) -> Triple | None:
        if not (characters := window.characters(tokens, spans)):
            return None
        names = (
            [self.config.entity_types[index] for index in types]
            if self.config.entity_types
            else [None, None]
        )
        subject, object_ = (
            Entity(tokens.text[start:end], start, end, name)
            for (start, end), name in zip(characters, names, strict=True)
        )
        return Triple(subject, self.config.relations[relation], object_, round(score, 4))


def _keep_best(found: dict[tuple, Triple], triple: Triple) -> None:
    """Tokens that share a character can spell one triple twice."""
    key = (triple.subject.span, triple.object.span, triple.relation)
    if key not in found or (found[key].score or 0) < (triple.score or 0):
        found[key] = triple


def _checked(number: int, text: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"Text {number} is of type {type(text).__name__}, not str.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"Text {number} has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}. Split it."
        )
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"Text {number} has half of a surrogate pair at character {error.start}. Remove it."
        ) from error
    return text
