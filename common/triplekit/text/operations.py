"""The operations that the rules about text are written in.

A SavedModel can run no Python, yet it must cut a text exactly as `predict` does. So the rules work
on whole arrays of strings, through the few operations here, and `export/operations.py` has the
same ones in TensorFlow. Their patterns keep to what RE2 shares with `regex`: no lookaround, and no
`\\b`, `\\s` or `\\w`, which RE2 knows only for ASCII.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import regex

Array = Any  # A NumPy array or a tensor, with one axis. Strings are counted in code points.

SPACE = "[\t-\r\x1c-\x1f\x85\\p{Z}]"
NOT_SPACE = "[^\t-\r\x1c-\x1f\x85\\p{Z}]"
# A code point that Unicode reserves for a program's own use. TensorFlow marks places with it.
RESERVED = "\ufdd0"


class Overwrite(NamedTuple):
    """Puts `fill` in place of each character of `target`, so that all offsets still hold.

    `before` and `after` must stand around it. No pattern may have a capturing group.
    """

    target: str
    before: str = ""
    after: str = ""
    fill: str = " "

    @property
    def pattern(self) -> str:
        return f"(?m)({self.before})({self.target})({self.after})"


class Parts(NamedTuple):
    """Consecutive parts of several strings."""

    strings: Array
    parent: Array  # The index of the string that each is a part of.
    start: Array  # Its offset in that string.


def any_of(words: str) -> str:
    """A pattern for any of these patterns, which are separated by white space."""
    return f"(?:{'|'.join(words.split())})"


class Operations:
    """The operations in NumPy."""

    # === Strings ===

    def length(self, strings: Array) -> Array:
        return np.fromiter(map(len, strings), np.int64, len(strings))

    def head(self, strings: Array, pattern: str) -> Array:
        """The length of the match at each string's start, or 0."""
        return _match_lengths(strings, _compiled(pattern))

    def tail(self, strings: Array, pattern: str) -> Array:
        """The length of the match at each string's end, or 0."""
        return _match_lengths(strings, _compiled(f"(?r){pattern}"))

    def contains(self, strings: Array, pattern: str) -> Array:
        matches = map(_compiled(pattern).search, strings)
        return np.fromiter(map(bool, matches), bool, len(strings))

    def overwrite(self, strings: Array, rules: Sequence[Overwrite], sign: str) -> Array:
        """Applies the rules in order, to the strings that hold `sign`, which is quick to find."""
        has_sign = _compiled(sign).search
        return as_strings(_overwritten(each, rules) if has_sign(each) else each for each in strings)

    def blank_unless(self, mask: Array, strings: Array) -> Array:
        """Empties the strings that no rule needs to read."""
        return np.where(mask, strings, "")

    def cut(self, strings: Array, pattern: str) -> Parts:
        """Cuts after each match, which cannot be empty. No part is empty either."""
        find = _compiled(pattern).finditer
        parts = []
        parents = []
        starts = []
        for parent, string in enumerate(strings):
            start = 0
            for end in [*(match.end() for match in find(string)), len(string)]:
                if end > start:
                    parts.append(string[start:end])
                    parents.append(parent)
                    starts.append(start)
                start = end
        return Parts(as_strings(parts), np.array(parents, np.int64), np.array(starts, np.int64))

    def slices(self, strings: Array, parent: Array, start: Array, end: Array) -> Array:
        """`strings[parent][start:end]` for each item. `end` may lie past a string's end."""
        places = zip(parent.tolist(), start.tolist(), end.tolist(), strict=True)
        return as_strings(strings[index][low:high] for index, low, high in places)

    # === Numbers ===

    def take(self, values: Array, indices: Array) -> Array:
        return values[indices]

    def indices(self, mask: Array) -> Array:
        """The places where `mask` is true."""
        return mask.nonzero()[0]

    def where(self, mask: Array, chosen: Array, otherwise: Array) -> Array:
        return np.where(mask, chosen, otherwise)

    def maximum(self, left: Array, right: Array) -> Array:
        return np.maximum(left, right)

    def minimum(self, left: Array, right: Array) -> Array:
        return np.minimum(left, right)

    def as_count(self, values: Array) -> Array:
        """Truth values as 0 and 1."""
        return values.astype(np.int64)

    def running_sum(self, values: Array) -> Array:
        return self.as_count(values).cumsum()

    def previous(self, values: Array, first: Any) -> Array:
        """The value before each, and `first` for the first."""
        return np.concatenate([[first], values])[:-1]

    def following(self, values: Array, last: Any) -> Array:
        """The value after each, and `last` for the last."""
        return np.concatenate([values, [last]])[1:]

    # === Runs of items. `is_first` is true at the first item of each run. ===

    def run_ends(self, is_first: Array) -> Array:
        """The index of each run's last item."""
        return self.indices(self.following(is_first, True))

    def run_sums(self, values: Array, is_first: Array) -> Array:
        """For each item, the sum of the values of its whole run."""
        sums_so_far = self.take(self.running_sum(values), self.run_ends(is_first))
        sums = sums_so_far - self.previous(sums_so_far, 0)
        return self.take(sums, self.running_sum(is_first) - 1)

    def run_places(self, is_first: Array) -> Array:
        """Each item's place in its run, from 0."""
        firsts = self.take(self.indices(is_first), self.running_sum(is_first) - 1)
        return self.indices(is_first | ~is_first) - firsts


NUMPY = Operations()


def as_strings(strings: Iterable[str]) -> np.ndarray:
    """The strings as an array, without copying them."""
    return np.fromiter(strings, object)


@functools.cache
def _compiled(pattern: str) -> regex.Pattern:
    return regex.compile(pattern)


def _match_lengths(strings: Array, pattern: regex.Pattern) -> np.ndarray:
    lengths = [len(match[0]) if match else 0 for match in map(pattern.match, strings)]
    return np.array(lengths, np.int64)


def _overwritten(string: str, rules: Sequence[Overwrite]) -> str:
    for rule in rules:
        if _compiled(f"(?m){rule.target}").search(string):
            string = _compiled(rule.pattern).sub(functools.partial(_filled, rule.fill), string)
    return string


def _filled(fill: str, match: regex.Match) -> str:
    before, target, after = match.groups()
    return before + fill * len(target) + after
