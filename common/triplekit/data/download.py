"""Fetching one pinned file."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests

from triplekit.errors import InputError, TriplekitError
from triplekit.files import atomic_path

CONNECT_SECONDS = 4
SILENCE_SECONDS = 30


class DownloadError(TriplekitError):
    """A file could not be fetched, checked or saved."""


@dataclass(frozen=True, slots=True)
class Remote:
    """`checksum` is "sha256:HEX", or "git:HEX" with what `git hash-object FILE` prints."""

    url: str
    checksum: str

    def matches(self, path: Path) -> bool:
        kind, _, expected = self.checksum.partition(":")
        digest = hashlib.sha256()
        if kind == "git":
            digest = hashlib.sha1(b"blob %d\0" % path.stat().st_size)
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: digest).hexdigest() == expected


def download(remote: Remote, path: Path) -> None:
    """Leaves either the whole, checked file at `path`, or nothing."""
    timeout = (CONNECT_SECONDS, SILENCE_SECONDS)
    fetch = pooch.HTTPDownloader(progressbar=True, chunk_size=2**16, timeout=timeout)
    try:
        with atomic_path(path) as draft:
            fetch(remote.url, draft, None)
            if not remote.matches(draft):
                raise DownloadError(f"what arrived does not have the checksum {remote.checksum}")
    except requests.exceptions.SSLError as error:
        advice = "behind a proxy, set REQUESTS_CA_BUNDLE"
        raise DownloadError(f"no secure connection ({advice}): {error}") from error
    except requests.HTTPError as error:
        raise DownloadError(f"the server answered {error}") from error
    except requests.RequestException as error:
        raise DownloadError(f"the connection failed ({type(error).__name__})") from error
    except (OSError, InputError) as error:
        raise DownloadError(f"{path.parent} cannot be written to ({error})") from error
