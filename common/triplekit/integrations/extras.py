"""Telling the user which pip extra brings a library that is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Adds the command that installs `extra` to an import error of the block."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f'Install it with: pip install "triplekit[{extra}]"'
        raise ModuleNotFoundError(f"{error}. {advice}", name=error.name) from error
