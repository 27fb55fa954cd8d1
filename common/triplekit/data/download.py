"""Fetching one pinned file."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import requests
from tqdm import tqdm

from triplekit.errors import TriplekitError
from triplekit.files import atomic_path

CONNECT_SECONDS = 4
SILENCE_SECONDS = 30
MAX_BYTES = 256 * 2**20  # The content is checked in memory, before anything is written.


class DownloadError(TriplekitError):
    """A file could not be fetched, checked or saved."""


@dataclass(frozen=True, slots=True)
class Remote:
    """`checksum` is "sha256:HEX", or "git:HEX" with what `git hash-object FILE` prints."""

    url: str
    checksum: str

    def matches(self, content: bytes) -> bool:
        kind, _, expected = self.checksum.partition(":")
        digest = hashlib.sha1(b"blob %d\0" % len(content)) if kind == "git" else hashlib.new(kind)
        digest.update(content)
        return digest.hexdigest() == expected


def download(remote: Remote, path: Path) -> None:
    """Leaves either the whole, checked file at `path`, or nothing."""
    try:
        with atomic_path(path) as partial:
            partial.touch()  # A read-only folder shows before the wait, not after.
            content = _fetch(remote.url, path.name)
            if not remote.matches(content):
                raise DownloadError(f"what arrived does not have the checksum {remote.checksum}")
            partial.write_bytes(content)
    except requests.HTTPError as error:
        raise DownloadError(f"the server answered {error}") from error
    except requests.exceptions.SSLError as error:
        raise DownloadError(
            f"no secure connection (behind a proxy, set REQUESTS_CA_BUNDLE): {error}"
        ) from error
    except requests.RequestException as error:
        raise DownloadError(f"the connection failed ({type(error).__name__})") from error
    except OSError as error:
        raise DownloadError(f"{path.parent} cannot be written to ({error.strerror})") from error


def _fetch(url: str, label: str) -> bytes:
    content = bytearray()
    with requests.get(url, stream=True, timeout=(CONNECT_SECONDS, SILENCE_SECONDS)) as response:
        response.raise_for_status()
        with tqdm(
            desc=label, total=response.raw.length_remaining, unit="B", unit_scale=True
        ) as bar:
            for chunk in response.iter_content(2**16):
                content += chunk
                if len(content) > MAX_BYTES:
                    raise DownloadError(f"the server sent more than {MAX_BYTES:,} bytes")
                bar.update(
                    (response.raw.tell() or len(content)) - bar.n
                )  # Like the total, before decompression.
    return bytes(content)
