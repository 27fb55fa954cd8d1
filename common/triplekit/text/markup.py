"""Hiding what decorates a text, such as tags, emphasis and emoji, from the model.

Each such character becomes a space, so offsets into the result are offsets into the text.
"""

from triplekit.text.operations import RESERVED, Array, Operations, Overwrite, any_of

_LETTER = r"[\p{L}\p{M}\p{N}]"
# What may stand outside a word and its emphasis.
_OUTSIDE = r"[^\p{L}\p{M}\p{N}*_~`]"
_BLOCK_TAGS = any_of("""
    p div br hr h[1-6] li ul ol dl dt dd table thead tbody tr blockquote pre section article header
    footer nav main aside figure figcaption caption title body head html
""")
_INLINE_TAGS = any_of("""
    a b i u s q em strong span code kbd tt mark small big sub sup abbr cite del ins font time img td
    th ref
""")
_LINK_TARGET = r"\]\([^() \n/.#:]*[/.#:][^() \n]*(?:\([^() \n]*\)[^() \n]*)?(?: \"[^\"\n]*\")?\)"
# Symbols such as ™ and emoji, with the characters that vary an emoji. The degree sign is a unit.
_EMOJI_PARTS = "\ufe0e\ufe0f\u20e3\U0001f000-\U0001faff\U000e0020-\U000e007f"
_SYMBOL = f"[^\\P{{So}}°℃℉№]|[{_EMOJI_PARTS}]"

_OTHER_LINE_END = "\r\v\f\x85\u2028\u2029"
_LINE_ENDS = (
    Overwrite("\r", after="\n"),
    Overwrite(f"[{_OTHER_LINE_END}]", fill="\n"),
    Overwrite(RESERVED),
)
# Every rule for markup needs one of these.
_MARKUP_SIGN = f"[<>&\\[\\]*_~`=†‡¹²³⁰-⁹\\p{{So}}{_EMOJI_PARTS}]|---"
_MARKUP = (
    Overwrite(f"(?i:</?{_BLOCK_TAGS}(?:[ \n][^<>]*)?/?>)", fill="\n"),
    Overwrite(f"(?i:</?{_INLINE_TAGS}(?:[ \n][^<>]*)?/?>)"),
    Overwrite("&nbsp;"),
    # The margin of a quoted e-mail, and a line that only draws a rule or a fence.
    Overwrite("^ *>[> ]*"),
    Overwrite(r"^[ |:+]*[-=_*~`]{3}[-=_*~` |:+]*$"),
    # A Markdown link keeps its words. A number in square brackets cites a source.
    Overwrite(r"!?\[", after=rf"[^\[\]]*{_LINK_TARGET}"),
    Overwrite(_LINK_TARGET),
    Overwrite(r"\[\^?[0-9]{1,3}\]"),
    Overwrite("[¹²³⁰⁴-⁹†‡]+", before=r"\p{L}{3}[.,]?"),
    # Emphasis. A mark inside a word, or between spaces, is left alone.
    Overwrite("[*_]{1,3}|~~", before=f"^|{_OUTSIDE}", after=f'{_LETTER}|[\\p{{Ps}}\\p{{Pi}}"]'),
    Overwrite(
        "[*_]{1,3}|~~", before=f'{_LETTER}|[\\p{{Pe}}\\p{{Pf}}".,:!?]', after=f"$|{_OUTSIDE}"
    ),
    Overwrite("`", before=f"^|{_OUTSIDE}", after=f"{_LETTER}[^`\n]*`"),
    Overwrite("`", before=_LETTER, after=f"$|{_OUTSIDE}"),
    # A symbol that opens a line is a bullet, which the layout needs to see.
    Overwrite(_SYMBOL, before="^ *", after=" ", fill="•"),
    Overwrite(_SYMBOL),
)


def plain_texts(texts: Array, ops: Operations, keep_markup: bool = False) -> Array:
    """The texts as the model reads them, in which every line ends with a line feed.

    Args:
        texts: The texts as they were given.
        ops: NumPy's operations, or TensorFlow's.
        keep_markup: Whether to leave markup and symbols in, for data whose names hold them.
    """
    plain = ops.overwrite(texts, _LINE_ENDS, f"[{_OTHER_LINE_END}{RESERVED}]")
    if keep_markup:
        return plain
    return ops.overwrite(plain, _MARKUP, _MARKUP_SIGN)
