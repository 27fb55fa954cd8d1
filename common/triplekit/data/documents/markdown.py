"""The text of Markdown, with GitHub's tables and footnotes, and without its front matter."""

import re

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from triplekit.data.documents.content import Content
from triplekit.data.documents.html import shown_text
from triplekit.data.documents.plain import decoded

# Settings between two rules. A text that only starts with a rule has no key on its second line.
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\s*\n[\w-]+ ?[:=].*?\n(\1|\.\.\.) *$", re.S | re.M)
# In a sentence these are only words, and as tags they would hide the rest of the file.
_HIDING_TAG = re.compile(r"<(?=script|style|template|title|nav|select|iframe|textarea)", re.I)

# The parser drops what is nested deeper than `maxNesting`, which is 20 by default.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 1000}).enable(["table", "strikethrough"])
_PARSER.use(tasklists_plugin)
# Notes stay where they are, since moving them drops those that nothing refers to.
_PARSER.use(footnote_plugin, inline=False, move_to_end=False)
for _rule in ("footnote_reference_open", "footnote_reference_close"):
    _PARSER.add_render_rule(_rule, lambda *_: "")
# People write one fact a line, and so a line break may matter.
_PARSER.add_render_rule("softbreak", lambda *_: "<br>")
_PARSER.add_render_rule("s_open", lambda *_: "<del>")
_PARSER.add_render_rule("s_close", lambda *_: "</del>")
_PARSER.add_render_rule(
    "html_inline", lambda _, tokens, index, *__: _HIDING_TAG.sub("&lt;", tokens[index].content)
)


def parse(content: bytes) -> Content:
    source = _FRONT_MATTER.sub("", re.sub(r"\r\n?", "\n", decoded(content)))
    return Content(shown_text(_PARSER.render(source)))
