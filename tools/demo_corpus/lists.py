"""Reading the generator's lists, and sharing their items among the splits."""

import tomllib
import zlib
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent


def load(name: str | Path) -> dict[str, Any]:
    return tomllib.loads((HERE / name).read_text(encoding="utf-8"))


def items(text: str) -> list[str]:
    """The items of a list that has commas between them."""
    return [item.strip() for item in text.split(",") if item.strip()]


def owner(item: str, one_in: int) -> str:
    """The split that an item belongs to. Editing a list moves none of its other items.

    Args:
        item: A name or a pattern.
        one_in: Dev gets one in this many items, and so does test.
    """
    lot = zlib.crc32(item.lower().encode()) % one_in
    return {0: "dev", 1: "test"}.get(lot, "train")
