"""Which files are documents, and the libraries that they need. Nothing here imports those."""

import importlib.util

from triplekit.errors import TriplekitError
from triplekit.stores import Location

MAILBOX = ".mbox"
# The module of this package that parses each kind.
PARSERS = {
    ".pdf": "pdf.parsing",
    ".docx": "word",
    ".docm": "word",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".eml": "mail",
}
SUFFIXES = {*PARSERS, MAILBOX}
# Documents that are not read, and what to save each as.
SAVE_AS = {
    **dict.fromkeys((".doc", ".rtf", ".odt", ".pages"), ".docx"),
    **dict.fromkeys((".ppt", ".pptx", ".odp", ".epub"), ".pdf"),
    **dict.fromkeys((".xls", ".xlsx", ".ods"), ".csv"),
    ".msg": ".eml",
    ".pst": MAILBOX,
}

_LIBRARIES = ("pypdfium2", "selectolax", "markdown_it", "mdit_py_plugins")


def require_libraries(document: Location) -> None:
    """Refuses to go on without the extra, which `document` needs."""
    if not all(map(importlib.util.find_spec, _LIBRARIES)):
        raise TriplekitError(
            f"{document}: PDF, Word, HTML, Markdown and e-mail need the extra `documents`. "
            'In the checkout, run: pip install ".[documents]"'
        )
