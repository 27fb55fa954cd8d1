"""Puts the two pages together from the files of `web/`. Each is one file that loads no other."""

import base64
import hashlib
import json
from importlib import resources
from string import Template
from typing import Any, NamedTuple

from triplekit.drawing.markup import web_files

_STYLES = ("colours.css", "page.css", "explorer.css")
# They become one module, so each can use what those before it define.
_SCRIPTS = (
    "dom.js",
    "graph.js",
    "layout.js",
    "viewport.js",
    "diagram.js",
    "search.js",
    "filters.js",
    "panel.js",
    "explorer.js",
)
_POLICY = (
    "default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
    "img-src data:; base-uri 'none'; form-action 'none'"
)
_LIBRARY_CREDIT = """\
// The graph layout is dagre (Copyright Chris Pettitt), in the version of Netron (Copyright Lutz
// Roeder). Both are under the MIT licence: https://opensource.org/license/mit
"""


class Page(NamedTuple):
    html: str
    policy: str  # The Content-Security-Policy, which lets only the page's own script run.


def graph_page(graph: dict[str, Any]) -> str:
    """The explorer, holding what `graph_data` returned."""
    script = _script("graph-page.js")
    data = json.dumps(graph, ensure_ascii=False, separators=(",", ":"))
    return Template(web_files("graph-page.html")).substitute(
        policy=_policy(script),
        style=web_files(*_STYLES),
        explorer=web_files("explorer.html"),
        # Without this sign, no text can end the element that holds the data.
        graph=data.replace("<", "\\u003c"),
        script=script,
    )


def serve_page() -> Page:
    """The page that sends a text to the server, and shows what `show_extraction` returns."""
    script = _script("serve-page.js")
    html = Template(web_files("serve-page.html")).substitute(
        style=web_files(*_STYLES, "view.css", "serve-page.css"),
        explorer=web_files("explorer.html"),
        script=script,
    )
    return Page(html, f"{_policy(script)}; connect-src 'self'; frame-ancestors 'none'")


def _script(main: str) -> str:
    library = (resources.files("netron") / "dagre.js").read_text(encoding="utf-8")
    return "\n".join([_LIBRARY_CREDIT, library, web_files(*_SCRIPTS, main)])


def _policy(script: str) -> str:
    digest = hashlib.sha256(script.encode()).digest()
    return _POLICY.format(digest=base64.b64encode(digest).decode())
