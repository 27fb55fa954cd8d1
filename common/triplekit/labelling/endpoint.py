"""Where the requests go, and with which key. Both are only what the user has named."""

import ipaddress
import logging
import os
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from triplekit.errors import InputError

logger = logging.getLogger(__name__)

KEY_VARIABLE = "TRIPLEKIT_LLM_KEY"


@dataclass(frozen=True)
class Endpoint:
    """A checked address, and its key or "". Make one with `of`."""

    url: str
    key: str = field(repr=False)

    @classmethod
    def of(cls, url: str, key_variable: str | None) -> Self:
        """Refuses what cannot work. No message repeats either argument, which may hold a key.

        Args:
            url: The base of the API.
            key_variable: The environment variable with the key, if it is not `KEY_VARIABLE`.
        """
        host = _checked_host(url)
        key = os.environ.get(key_variable or KEY_VARIABLE, "").strip()
        if key_variable and not key:
            raise InputError(
                "--llm-key-env names an environment variable that is empty or not set. "
                "Set it, and give its name, not its value"
            )
        if not key.isascii() or not key.isprintable():
            raise InputError(
                "the key in the environment holds a character that no key has. Copy it again"
            )
        if key and urlsplit(url).scheme == "http" and not _is_loopback(host):
            logger.warning("The key and the texts go to %s unencrypted. Prefer https.", host)
        return cls(url.rstrip("/").removesuffix("/chat/completions"), key)

    def without_key(self, message: str) -> str:
        """A server may repeat the key in anything that it says."""
        return message.replace(self.key, "[key]") if self.key else message


def _checked_host(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or not parts.hostname or not url.isprintable() or " " in url:
        raise InputError(
            "--llm-url is not an http or https address. Give one like http://127.0.0.1:8080/v1"
        )
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise InputError(
            "--llm-url holds a user, a password or a query. "
            f"Give the bare address, and put the key in {KEY_VARIABLE}"
        )
    return parts.hostname


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
