"""What is left to do in a job, and how one chunk is done. This is the same here and on Ray."""

from collections.abc import Iterator
from dataclasses import dataclass

from triplekit.errors import InputError
from triplekit.inference.extractor import Extractor
from triplekit.jobs.chunks import Chunk, predict_chunk
from triplekit.jobs.inputs import Group
from triplekit.jobs.parts import Parts, Receipt
from triplekit.jobs.predictor import Predictor


class InputChanged(InputError):
    def __init__(self) -> None:
        super().__init__(
            "the job cannot be resumed, because the input changed in its texts or ids. "
            "Resume with what the job started with, or start again with --overwrite"
        )


@dataclass(frozen=True)
class Job:
    """A job that can be resumed, as a value that can be sent to a worker.

    Args:
        predictor: What extracts the triples.
        parts: Where the results go.
        done: The name and digest of each chunk that was done at the start. It does not grow,
            because Ray needs a task that is tried again to yield the same chunks.
    """

    predictor: Predictor
    parts: Parts
    done: dict[str, str]

    def pending(self, group: Group) -> Iterator[Chunk]:
        """Passes over the chunks that are done, after checking that they are as they were."""
        unmet = {name for name in self.done if name.startswith(group.prefix)}
        for chunk in group.chunks():
            if chunk.name not in self.done:
                yield chunk
            elif chunk.digest() != self.done[chunk.name]:
                raise InputChanged
            unmet.discard(chunk.name)
        if unmet:
            raise InputChanged

    def process(self, extractor: Extractor, chunk: Chunk) -> Receipt:
        """Writes a chunk's part. The chunk is done once the receipt has been confirmed."""
        records, notes = predict_chunk(extractor, self.predictor.threshold, chunk)
        size = self.parts.write(chunk.name, records)
        return Receipt(chunk.name, chunk.digest(), size, notes)
