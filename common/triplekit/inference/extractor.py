"""Texts in, triples out."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from triplekit.files import PathLike
from triplekit.hardware import find_device
from triplekit.inference import AUTO, checked_threshold
from triplekit.inference.batching import WindowReader
from triplekit.inference.candidates import Candidates, OwnedWindow
from triplekit.inference.opening import OpenModel, open_model
from triplekit.inference.results import Results, Triples
from triplekit.inference.shapes import Shapes
from triplekit.inference.texts import checked_texts
from triplekit.records import Record
from triplekit.run_config import RunConfig
from triplekit.text.given_tokens import in_whole_tokens, mentions_in_whole_tokens
from triplekit.text.tokenizer import Tokenizer, Tokens

if TYPE_CHECKING:
    from triplekit.modeling.network import TripleNetwork

logger = logging.getLogger(__name__)

_TEXTS_AT_ONCE = 4096
_WINDOWS_AT_ONCE = 4096
# Tokens. No text this short states more than a decoder can weigh, so parts would not help.
_LONGEST_UNDIVIDED = 64

Checked = tuple[Triples, bool]  # A text's triples, and whether they are complete.


class Extractor:
    """A trained model. Several threads may use one at once.

    Example:
        >>> extractor = Extractor.load("runs/nyt")
        >>> extractor.extract(["Ann lives in Rome."])
    """

    def __init__(
        self, config: RunConfig, tokenizer: Tokenizer, reader: WindowReader, score_digits: int = 4
    ) -> None:
        self._score_digits = score_digits
        self.config = config
        self.tokenizer = tokenizer
        self._reader = reader

    @classmethod
    def load(cls, run: PathLike, precision: str = AUTO) -> Extractor:
        """Opens a run, or an ONNX export of one.

        Args:
            run: The folder that `train` or `export` wrote, or hf://user/name[@revision].
            precision: "float32", "bfloat16", "int8", or "auto" for the quickest on this machine
                that kept the run's accuracy on dev.
        """
        return cls.of(open_model(run, precision))

    @classmethod
    def from_network(cls, network: TripleNetwork) -> Extractor:
        """Predicts in float32 with a Keras model, as its weights are at each call.

        Args:
            network: From `TrainingData.build_network` or `load_network`, or a saved copy of one.
        """
        from triplekit.inference.runner import Runner
        from triplekit.modeling.description import Description

        description = Description.of(network)
        config = description.config
        function = Runner(network, config).function(network.encoder.block_weights(), "float32")
        shapes = Shapes.of(config.backbone, config.windowing.max_length, find_device().is_gpu)
        return cls(config, description.tokenizer, WindowReader(function, shapes))

    @classmethod
    def of(cls, run: OpenModel) -> Extractor:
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

    def extract(self, texts: Iterable[Any], threshold: float | None = None) -> Results:
        """One list of triples for each text, in reading order.

        Args:
            texts: Sentences or documents: any iterable, a Series, a DataFrame or a Dataset.
            threshold: The lowest score kept, in place of the one fitted on dev.
        """
        results = Results()
        for triples, is_complete in self.extract_checked(texts, threshold):
            if not is_complete:
                logger.warning(
                    "In text %d the model sees hundreds of candidates in a few words, so the "
                    "weakest were left out.",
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
            entities = mentions_in_whole_tokens(record, triples.entities)
            yield Triples(in_whole_tokens(record, triples), record.text, entities), is_complete

    def extract_checked(
        self, texts: Iterable[str], threshold: float | None = None
    ) -> Iterator[Checked]:
        """Yields each text's triples, with False if a limit of the decoder left the weakest out."""
        threshold = self.config.threshold if threshold is None else checked_threshold(threshold)
        for group in itertools.batched(checked_texts(texts), _TEXTS_AT_ONCE, strict=False):
            yield from self._extract_group(group, threshold)

    def _extract_group(self, texts: Sequence[str], threshold: float) -> Iterator[Checked]:
        windowing = self.config.windowing
        tokenized = self.tokenizer.tokenize(texts, windowing.keep_markup)
        candidates = Candidates(tokenized, self.config)
        is_complete = [True] * len(texts)
        windows: Iterable[OwnedWindow] = (
            OwnedWindow(text, window)
            for text, tokens in enumerate(tokenized)
            for window in windowing.split(tokens)
        )
        # A window in which the decoder meets a limit is read again in parts, for the rest.
        while crowded := self._read(windows, tokenized, threshold, candidates):
            windows = []
            for text, window in crowded:
                if window.stop - window.start > _LONGEST_UNDIVIDED:
                    windows += [OwnedWindow(text, part) for part in window.parts(tokenized[text])]
                else:
                    is_complete[text] = False
        yield from zip(candidates.results(self._score_digits), is_complete, strict=True)

    def _read(
        self,
        windows: Iterable[OwnedWindow],
        tokenized: Sequence[Tokens],
        threshold: float,
        candidates: Candidates,
    ) -> list[OwnedWindow]:
        """Adds what the network finds to `candidates`. Returns the windows that met a limit."""
        network_threshold = self.config.calibration.network_score(threshold)
        crowded = []
        for group in itertools.batched(windows, _WINDOWS_AT_ONCE, strict=False):
            ids = [
                self.tokenizer.window_ids(tokenized[text], window.start, window.stop)
                for text, window in group
            ]
            for members, found in self._reader.read(ids, network_threshold):
                candidates.add([group[member] for member in members], found)
                crowded += [group[member] for member in members[found["overflow"]]]
        return crowded
