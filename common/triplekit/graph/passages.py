"""Cuts the sentence that states a triple out of its document."""

from bisect import bisect_right
from typing import NamedTuple

from triplekit.records import Span
from triplekit.text.evidence import REACH
from triplekit.text.sentences import Piece, split_sentences

OMISSION = "…"


class Passage(NamedTuple):
    """A piece of evidence. The offsets are inside `sentence`."""

    sentence: str
    subject_start: int
    subject_end: int
    object_start: int
    object_end: int


class _Excerpt(NamedTuple):
    """The text around one mention. An edge that cuts its sentence has the mark of an omission."""

    start: int
    end: int
    before: str
    after: str


class Passages:
    """The evidence in one text.

    Args:
        text: The document.
        sentences: Its sentences, if they were found with those of other texts.
    """

    def __init__(self, text: str, sentences: list[Piece] | None = None) -> None:
        if sentences is None:
            sentences = list(split_sentences(text))
        self._text = text
        self._starts = [sentence.start for sentence in sentences]
        self._ends = [sentence.end for sentence in sentences]
        self._excerpts: dict[Span, _Excerpt] = {}

    def between(self, subject: Span, object_: Span) -> Passage:
        """The sentences of both mentions. Any text between those is left out."""
        around_subject = self._excerpts.get(subject) or self._excerpt(subject)
        around_object = self._excerpts.get(object_) or self._excerpt(object_)
        text = self._text
        if around_subject == around_object:
            start, end, before, after = around_subject
            sentence = f"{before}{text[start:end]}{after}"
            subject_shift = object_shift = len(before) - start
        elif around_subject < around_object:
            sentence, subject_shift, object_shift = self._join(around_subject, around_object)
        else:
            sentence, object_shift, subject_shift = self._join(around_object, around_subject)
        return Passage(
            sentence,
            subject[0] + subject_shift,
            subject[1] + subject_shift,
            object_[0] + object_shift,
            object_[1] + object_shift,
        )

    def _join(self, first: _Excerpt, second: _Excerpt) -> tuple[str, int, int]:
        """One text, and what to add to an offset of the document in each excerpt."""
        text = self._text
        first_shift = len(first.before) - first.start
        gap = second.start - first.end
        if gap <= 0 or (gap <= REACH and text[first.end : second.start].isspace()):
            last = second if second.end >= first.end else first
            sentence = f"{first.before}{text[first.start : last.end]}{last.after}"
            return sentence, first_shift, first_shift
        opening = f"{first.before}{text[first.start : first.end]} {OMISSION} "
        sentence = f"{opening}{text[second.start : second.end]}{second.after}"
        return sentence, first_shift, len(opening) - second.start

    def _excerpt(self, mention: Span) -> _Excerpt:
        start, end = mention
        before = after = ""
        # A mention may take in the white space around its sentences.
        first = bisect_right(self._ends, start)
        last = bisect_right(self._starts, end - 1) - 1
        if first <= last:
            start = min(start, self._starts[first])
            end = max(end, self._ends[last])
        if start < mention[0] - REACH:
            space = self._text.find(" ", mention[0] - REACH, mention[0])
            start = max(space + 1, mention[0] - REACH)
            before = f"{OMISSION} "
        if end > mention[1] + REACH:
            space = self._text.rfind(" ", mention[1], mention[1] + REACH)
            end = space if space >= 0 else mention[1] + REACH
            after = f" {OMISSION}"
        excerpt = self._excerpts[mention] = _Excerpt(start, end, before, after)
        return excerpt
