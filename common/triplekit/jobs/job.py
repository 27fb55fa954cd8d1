"""What is left to do in a job, and how one chunk is done. This is the same here and on Ray."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from triplekit.errors import InputError
from triplekit.inference.extractor import Extractor
from triplekit.jobs.chunks import Chunk, predict_chunk
from triplekit.jobs.inputs import Group, chunks_of
from triplekit.jobs.layouts import Layout
from triplekit.jobs.parts import Parts, Receipt
from triplekit.jobs.predictor import Predictor


class InputChanged(InputError):
    def __init__(self) -> None:
        super().__init__(
            "the job cannot be resumed, because the input changed in its texts or ids. "
            "Resume with what the job started with, or start again with --overwrite"
        )


class Done(NamedTuple):
    """What a job keeps in memory of a chunk's receipt."""

    digest: str
    is_last: bool


@dataclass(frozen=True)
class Job:
    """A job that can be resumed, as a value that can be sent to a worker.

    Args:
        predictor: What extracts the triples.
        parts: Where the results go.
        layout: Their form.
        done: The chunks that were done at the start, by name. It does not grow,
            because Ray needs a task that is tried again to yield the same chunks.
    """

    predictor: Predictor
    parts: Parts
    layout: Layout
    done: dict[str, Done]

    def pending(self, groups: Iterable[Group]) -> Iterator[Chunk]:
        """Passes over the chunks that are done, after checking that they are as they were."""
        unfinished = [group for group in groups if not self._is_finished(group)]
        prefixes = tuple(group.prefix for group in unfinished)
        unmet = {name for name in self.done if name.startswith(prefixes)}
        for chunk in chunks_of(unfinished):
            if chunk.name not in self.done:
                yield chunk
            elif chunk.digest() != self.done[chunk.name].digest:
                raise InputChanged
            unmet.discard(chunk.name)
        if unmet:
            raise InputChanged

    def _is_finished(self, group: Group) -> bool:
        """Such a group is not parsed again. Its files were compared whole when the job resumed."""
        number = 0
        while done := self.done.get(group.chunk_name(number)):
            if done.is_last:
                return not group.inputs.has_pipe
            number += 1
        return False

    def process(self, extractor: Extractor, chunk: Chunk) -> Receipt:
        """Writes a chunk's part. The chunk is done once the receipt has been confirmed."""
        records, notes = predict_chunk(extractor, self.predictor.threshold, chunk)
        size = self.parts.write(chunk.name, self.layout.encode(records))
        return Receipt(chunk.name, chunk.digest(), size, notes, chunk.is_last)
