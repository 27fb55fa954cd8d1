"""`text/operations.py` in TensorFlow, so that the SavedModel follows the same rules about text."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from triplekit.text.operations import RESERVED, Operations, Overwrite, Parts


class GraphOperations(Operations):
    """The operations on tensors of strings, and of int64."""

    def length(self, strings: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.strings.length(strings, "UTF8_CHAR"), tf.int64)

    def head(self, strings: tf.Tensor, pattern: str) -> tf.Tensor:
        rest = tf.strings.regex_replace(strings, f"^(?:{pattern})", "", replace_global=False)
        return self.length(strings) - self.length(rest)

    def tail(self, strings: tf.Tensor, pattern: str) -> tf.Tensor:
        rest = tf.strings.regex_replace(strings, f"(?:{pattern})$", "", replace_global=False)
        return self.length(strings) - self.length(rest)

    def contains(self, strings: tf.Tensor, pattern: str) -> tf.Tensor:
        return tf.strings.regex_full_match(strings, f"(?s:.*)(?:{pattern})(?s:.*)")

    def overwrite(self, strings: tf.Tensor, rules: Sequence[Overwrite], sign: str) -> tf.Tensor:
        strings = tf.strings.regex_replace(strings, RESERVED, " ")
        for rule in rules:
            marked = tf.strings.regex_replace(strings, rule.pattern, rf"\1{RESERVED}\2{RESERVED}\3")
            parts = tf.strings.split(marked, RESERVED)  # Every second one is a target.
            is_target = tf.ragged.range(parts.row_lengths()).values % 2 == 1
            filled = tf.strings.regex_replace(
                tf.where(is_target, parts.values, ""), "(?s).", rule.fill
            )
            parts = parts.with_values(tf.where(is_target, filled, parts.values))
            strings = tf.strings.reduce_join(parts, axis=1)
        return strings

    def blank_unless(self, mask: tf.Tensor, strings: tf.Tensor) -> tf.Tensor:
        return tf.where(mask, strings, "")

    def cut(self, strings: tf.Tensor, pattern: str) -> Parts:
        marked = tf.strings.regex_replace(strings, pattern, rf"\0{RESERVED}")
        parts = tf.strings.split(marked, RESERVED)
        lengths = self.length(parts.values)
        parent = parts.value_rowids()
        parent_starts = tf.cumsum(self.length(strings), exclusive=True)
        start = tf.cumsum(lengths, exclusive=True) - tf.gather(parent_starts, parent)
        kept = self.indices(lengths > 0)
        return Parts(*(tf.gather(column, kept) for column in (parts.values, parent, start)))

    def slices(
        self, strings: tf.Tensor, parent: tf.Tensor, start: tf.Tensor, end: tf.Tensor
    ) -> tf.Tensor:
        # Through code points, since `substr` would copy a long text once for each of its slices.
        points = tf.strings.unicode_decode(strings, "UTF-8")
        offset = tf.gather(points.row_starts(), parent)
        limit = tf.gather(points.row_limits(), parent)
        places = tf.ragged.range(offset + start, tf.minimum(offset + end, limit))
        chosen = places.with_values(tf.gather(points.values, places.values))
        return tf.strings.unicode_encode(chosen, "UTF-8")

    def take(self, values: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
        return tf.gather(values, indices)

    def indices(self, mask: tf.Tensor) -> tf.Tensor:
        return tf.where(mask)[:, 0]

    def where(self, mask: tf.Tensor, chosen: Any, otherwise: Any) -> tf.Tensor:
        return tf.where(mask, self.as_count(chosen), self.as_count(otherwise))

    def maximum(self, left: tf.Tensor, right: Any) -> tf.Tensor:
        return tf.maximum(left, right)

    def minimum(self, left: tf.Tensor, right: Any) -> tf.Tensor:
        return tf.minimum(left, right)

    def as_count(self, values: Any) -> tf.Tensor:
        return tf.cast(values, tf.int64)

    def running_sum(self, values: tf.Tensor) -> tf.Tensor:
        return tf.cumsum(self.as_count(values))

    def previous(self, values: tf.Tensor, first: Any) -> tf.Tensor:
        return tf.concat([tf.constant([first], values.dtype), values], axis=0)[:-1]

    def following(self, values: tf.Tensor, last: Any) -> tf.Tensor:
        return tf.concat([values, tf.constant([last], values.dtype)], axis=0)[1:]
