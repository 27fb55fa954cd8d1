"""A text file that is attached to a document."""

from triplekit.data.documents.content import Content, Unreadable
from triplekit.data.sources import SAVE_AS_UTF8


def parse(content: bytes) -> Content:
    return Content(decoded(content))


def decoded(content: bytes) -> str:
    if b"\0" in content[:4]:
        raise Unreadable(f"it is UTF-16 or binary, not UTF-8. {SAVE_AS_UTF8}")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Unreadable(f"it is not UTF-8. {SAVE_AS_UTF8}") from None
