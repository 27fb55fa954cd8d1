"""Runs on the Hugging Face hub, named hf://user/name[@revision][/folder]."""

import dataclasses
import glob
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from triplekit.errors import InputError

PREFIX = "hf://"


class Fetched(NamedTuple):
    """`folder` is in the hub client's cache. `address` names the commit that it holds."""

    folder: Path
    address: str


def fetch(address: str, files: Iterable[str]) -> Fetched:
    """Downloads those of the files that the hub has and the cache lacks, all from one commit.

    A branch or a tag is looked up each time. If the hub cannot be reached, the cache answers.

    Args:
        address: The model's hf:// address.
        files: The names of the files. No other is downloaded.
    """
    import huggingface_hub  # Slow to import, and seldom needed.

    form = f"Write it as {PREFIX}user/name or {PREFIX}user/name@revision."
    try:
        uri = huggingface_hub.parse_hf_uri(address)
    except ValueError as error:
        raise InputError(f"{address} is not a model's address. {form}") from error
    subfolder = PurePosixPath(uri.path_in_repo)
    if uri.type != "model" or ".." in subfolder.parts:
        raise InputError(f"{address} is not a model's address. {form}")

    patterns = [glob.escape(str(subfolder / name)) for name in files]
    try:
        snapshot = Path(
            huggingface_hub.snapshot_download(
                uri.id, revision=uri.revision, allow_patterns=patterns
            )
        )
    except Exception as error:  # The hub's errors and those of its HTTP client share no base.
        cause = " ".join(str(error).split())
        raise InputError(
            f"{address} could not be fetched from the Hugging Face hub: {cause}\n"
            "Check the name, the revision and the connection. "
            "A private model needs `hf auth login`."
        ) from error
    pinned = dataclasses.replace(uri, revision=snapshot.name)
    return Fetched(snapshot / subfolder, pinned.to_uri())
