"""Texts in, triples out."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence

from triplekit.files import PathLike
from triplekit.inference import AUTO, checked_threshold
from triplekit.inference.batching import WindowReader
from triplekit.inference.opening import OpenRun, open_run
from triplekit.inference.results import Results, Triples
from triplekit.inference.texts import checked_texts
from triplekit.records import Entity, Record, Triple
from triplekit.run_config import RunConfig
from triplekit.text.given_tokens import in_whole_tokens
from triplekit.text.tokenizer import Tokenizer, Tokens
from triplekit.text.windows import Window

logger = logging.getLogger(__name__)

_TEXTS_AT_ONCE = 4096
_WINDOWS_AT_ONCE = 4096

Checked = tuple[Triples, bool]  # A text's triples, and whether they are complete.


class Extractor:
    """A trained model. Several threads may use one at once.

    Example:
        >>> extractor = Extractor.load("runs/nyt")
        >>> extractor.extract(["Ann lives in Rome."])
    """

    def __init__(self, config: RunConfig, tokenizer: Tokenizer, reader: WindowReader) -> None:
        self.config = config
        self.tokenizer = tokenizer
        self._reader = reader

    @classmethod
    def load(cls, run: PathLike, precision: str = AUTO) -> Extractor:
        """Opens a run.

        Args:
            run: The folder that training wrote.
            precision: "float32", "bfloat16", "int8", or "auto" for the quickest on this machine
                that kept the run's accuracy on dev.
        """
        return cls.of(open_run(run, precision))

    @classmethod
    def of(cls, run: OpenRun) -> Extractor:
        return cls(run.config, run.tokenizer, run.load_reader())

    @property
    def relations(self) -> list[str]:
        return list(self.config.relations)

    @property
    def batch_tokens(self) -> int:
        """The tokens that fill a batch. Fewer cost more for each."""
        return self._reader.shapes.most_tokens

    def warm_up(self) -> None:
        """Compiles every input shape now, so that no later call waits for XLA."""
        self._reader.warm_up()

    def count_tokens(self, texts: Iterable[str]) -> int:
        """About how much of a batch these texts fill. They are not split into windows first."""
        return sum(len(self.tokenizer.backend.encode(text)) for text in checked_texts(texts))

    def extract(self, texts: Iterable[str], threshold: float | None = None) -> Results:
        """One list of triples for each text, in reading order.

        Args:
            texts: Sentences or documents.
            threshold: The lowest score kept, in place of the one fitted on dev.
        """
        results = Results()
        for triples, is_complete in self.extract_checked(texts, threshold):
            if not is_complete:
                logger.warning(
                    "Text %d has more candidates in one window than the decoder weighs, so the "
                    "weakest were left out. Raise the threshold, or train for longer.",
                    len(results) + 1,
                )
            results.append(triples)
        return results

    def extract_records(
        self, records: Sequence[Record], threshold: float | None = None
    ) -> Iterator[Checked]:
        """As `extract_checked`. In a record that came as tokens, entities are whole tokens."""
        found = self.extract_checked((record.text for record in records), threshold)
        for record, (triples, is_complete) in zip(records, found, strict=True):
            yield Triples(in_whole_tokens(record, triples), record.text), is_complete

    def extract_checked(
        self, texts: Iterable[str], threshold: float | None = None
    ) -> Iterator[Checked]:
        """Yields each text's triples, with False if a limit of the decoder left the weakest out."""
        threshold = self.config.threshold if threshold is None else checked_threshold(threshold)
        for group in itertools.batched(checked_texts(texts), _TEXTS_AT_ONCE, strict=False):
            yield from self._extract_group(group, threshold)

    def _extract_group(self, texts: Sequence[str], threshold: float) -> Iterator[Checked]:
        tokenized = self.tokenizer.tokenize(texts)
        found: list[dict[tuple, Triple]] = [{} for _ in texts]
        is_complete = [True] * len(texts)
        split = self.config.windowing.split
        windows = (
            (owner, window) for owner, tokens in enumerate(tokenized) for window in split(tokens)
        )
        for group in itertools.batched(windows, _WINDOWS_AT_ONCE, strict=False):
            ids = [
                self.tokenizer.window_ids(tokenized[owner], window.start, window.stop)
                for owner, window in group
            ]
            for members, decoded in self._reader.read(ids, threshold):
                for member in members[decoded["overflow"]]:
                    owner, _ = group[member]
                    is_complete[owner] = False
                holders = members[decoded["window"]].tolist()
                columns = [decoded[key].tolist() for key in ("spans", "relation", "score", "types")]
                for member, *token_triple in zip(holders, *columns, strict=True):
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
