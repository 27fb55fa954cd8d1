"""The subject and body of an e-mail, and its attachments."""

import email
import email.policy
import mimetypes
import re
from collections.abc import Iterator
from email.message import MIMEPart
from pathlib import PurePosixPath

from triplekit.data.documents import html
from triplekit.data.documents.content import (
    BLANK_LINE,
    Attachment,
    Content,
    Unreadable,
    paragraphs_of,
)

_BODIES = ("text/plain", "text/html")
_SIGNATURES = re.compile(r"application/(x-)?(pkcs7|pgp)-signature")
_ENCRYPTED = re.compile(r"multipart/encrypted|application/(x-)?pkcs7-mime")
_QUOTE_MARKS = re.compile(r"(?:> ?)*")
_TYPES = mimetypes.MimeTypes()  # Python's own table, which is the same on every machine.
# Mail programs give these names to larger character sets, as browsers do.
_SUPERSETS = {
    "us-ascii": "utf-8",
    "iso-8859-8-i": "iso-8859-8",
    "gb2312": "gb18030",
    "ks_c_5601-1987": "cp949",
    "shift_jis": "cp932",
    "windows-874": "cp874",
}


def parse(content: bytes) -> Content:
    message = email.message_from_bytes(
        content.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=email.policy.default
    )
    if not message.keys():
        raise Unreadable("it is no e-mail, since it has no headers")
    paragraphs = paragraphs_of(message.get("Subject", ""))
    attachments = []
    unread = []
    for part in _leaves(message):
        try:
            if _is_body(part):
                paragraphs += _body_paragraphs(part)
            elif not _is_decoration(part):
                attachments.append(_attachment(part))
        except Unreadable as error:
            unread.append(str(error))
    if any(part.defects for part in message.walk() if part.get_content_maintype() == "multipart"):
        unread.append("the message is cut short or damaged, so a part of it may be missing")
    return Content(BLANK_LINE.join(paragraphs), unread=unread, attachments=attachments)


def _leaves(part: MIMEPart) -> Iterator[MIMEPart]:
    """The parts that hold content. Of the versions of one body, only the richest is among them."""
    kind = part.get_content_type()
    if not (kind.startswith("multipart/") and part.is_multipart()) or _ENCRYPTED.fullmatch(kind):
        yield part
        return
    branches = [list(_leaves(child)) for child in part.iter_parts()]
    if kind != "multipart/alternative":
        yield from (leaf for branch in branches for leaf in branch)
        return
    richest = next((branch for branch in reversed(branches) if any(map(_has_text, branch))), None)
    for branch in branches:
        is_chosen = richest is None or branch is richest
        yield from (leaf for leaf in branch if is_chosen or leaf.get_filename())


def _is_body(part: MIMEPart) -> bool:
    is_file = part.is_attachment() or part.get_filename()
    return part.get_content_type() in _BODIES and not is_file


def _has_text(part: MIMEPart) -> bool:
    try:
        return _is_body(part) and bool(_body_paragraphs(part))
    except Unreadable:
        return False


def _is_decoration(part: MIMEPart) -> bool:
    """A digital signature, or a picture that the body shows, such as a logo."""
    if part.get_content_maintype() == "image":
        return "Content-ID" in part and not part.is_attachment()
    return _SIGNATURES.fullmatch(part.get_content_type()) is not None


def _body_paragraphs(part: MIMEPart) -> list[str]:
    text = _decoded(part)
    if part.get_content_type() == "text/html":
        return paragraphs_of(html.shown_text(text))
    if text.lstrip().startswith("-----BEGIN PGP MESSAGE-----"):
        raise Unreadable("the body is encrypted. Save it decrypted")
    is_flowed = str(part.get_param("format")).lower() == "flowed"
    drops_space = str(part.get_param("delsp")).lower() == "yes"
    pieces = []
    previous_depth = 0
    for line in text.splitlines():
        words = _QUOTE_MARKS.sub("", line, count=1)
        depth = line.count(">", 0, len(line) - len(words))
        if depth != previous_depth:  # A quotation starts or ends.
            pieces.append(BLANK_LINE)
        previous_depth = depth
        if is_flowed and words.endswith(" ") and words != "-- ":  # The sender's program wrapped it.
            pieces.append(words[:-1] if drops_space else words)
        else:
            pieces.append(f"{words}\n")
    return paragraphs_of("".join(pieces))


def _decoded(part: MIMEPart) -> str:
    charset = part.get_content_charset("us-ascii")
    try:
        return _payload(part).decode(_SUPERSETS.get(charset, charset))
    except UnicodeError, LookupError:
        raise Unreadable(
            f"a part of the message cannot be read as {charset}. Correct its charset"
        ) from None


def _payload(part: MIMEPart) -> bytes:
    if part.is_multipart():  # A message inside the message.
        return b"".join(inner.as_bytes() for inner in list(part.walk())[1:2])
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _attachment(part: MIMEPart) -> Attachment:
    kind = part.get_content_type()
    if _ENCRYPTED.fullmatch(kind):
        raise Unreadable("the body is encrypted, or sealed with S/MIME. Save it decrypted")
    usual_suffix = _TYPES.guess_extension(kind) or ""
    name = part.get_filename() or f"attachment{usual_suffix}"
    if kind == "message/rfc822":
        return Attachment(name, ".eml", _payload(part))
    suffix = PurePosixPath(name).suffix or usual_suffix
    if kind == "text/plain" and part.get_content_charset():
        return Attachment(name, suffix, _decoded(part).encode())
    return Attachment(name, suffix, _payload(part))
