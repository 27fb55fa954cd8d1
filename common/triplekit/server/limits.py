"""How much the server takes on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    max_bytes: int = 2_000_000  # In one request's body.
    max_texts: int = 1000  # In one request.
    max_queue: int = 256  # Requests that wait for the model.

    @property
    def max_queued_characters(self) -> int:
        """A queue of large requests is full sooner: each is minutes of work for a CPU."""
        return 4 * self.max_bytes
