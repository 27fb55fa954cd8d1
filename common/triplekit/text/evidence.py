"""The part of a text that states a triple."""

from bisect import bisect_left, bisect_right

from triplekit.records import Span, Triple
from triplekit.text.sentences import Piece

REACH = 400  # Characters of a sentence that are kept on either side of a mention.


def evidence_span(triple: Triple, sentences: list[Piece]) -> Span:
    """The sentences that hold both entities. A text without periods is not copied whole.

    Args:
        triple: Its entities must have offsets.
        sentences: Those of its text.
    """
    offsets = [*triple.subject.span, *triple.object.span]
    start = min(offsets)
    end = max(offsets)
    first = bisect_right(sentences, start, key=lambda sentence: sentence.end)
    stop = bisect_left(sentences, end, key=lambda sentence: sentence.start)
    if first >= stop:
        return start, end
    before = min(start - sentences[first].start, REACH)
    after = min(sentences[stop - 1].end - end, REACH)
    return start - max(before, 0), end + max(after, 0)
