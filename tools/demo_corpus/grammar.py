"""The rules in patterns/ and words.toml, as one split draws from them."""

import re
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from lists import HERE, items, load, owner

_HELD_OUT_ONE_IN = 20
_OWN_WEIGHT = 3  # Dev and test favour their own patterns, so that they are not too easy.
_WEIGHT = re.compile(r"(\d+)\* (.*)")
_INNERMOST_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_RANGE = re.compile(r"(\d+)\.\.(\d+)")


class Label(NamedTuple):
    """A triple between two slots."""

    subject: str
    relation: str
    object: str


class Pattern(NamedTuple):
    text: str
    labels: list[Label]


class Grammar:
    """Draws patterns and words.

    Args:
        split: "train", "dev" or "test". Dev and test add patterns of their own to those of train.
        random: Makes every choice.
    """

    def __init__(self, split: str, random: Random) -> None:
        self._split = split
        self._random = random
        self._words = load("words.toml")["words"]
        self._decks = {
            rule: self._deck(table)
            for path in sorted(HERE.glob("patterns/*.toml"))
            for rule, table in load(path).items()
        }

    def pattern(self, rule: str) -> Pattern:
        """The rule's next pattern. All are used before one comes again."""
        return next(self._decks[rule])

    def word(self, kind: str) -> str:
        """An item of a list in words.toml. It may have slots and choices of its own."""
        text = self._words[kind].replace("\n", "")
        if limits := _RANGE.fullmatch(text):
            return str(self._random.randint(int(limits[1]), int(limits[2])))
        return self.chosen(f"[{text}]")

    def chosen(self, text: str) -> str:
        """The text with one option in place of each [choice|of|options]."""
        while _INNERMOST_CHOICE.search(text):
            text = _INNERMOST_CHOICE.sub(self._option, text)
        return text

    def _option(self, choice: re.Match[str]) -> str:
        return self._random.choice(choice[1].split("|"))

    def _deck(self, table: dict[str, str]) -> Iterator[Pattern]:
        patterns = []
        for key, lines in table.items():
            labels = [Label(*label.split()) for label in items(key)]
            for index, line in enumerate(lines.splitlines()):
                weight, text = self._weighed(line, is_first=index == 0)
                patterns += [Pattern(text, labels)] * weight
        while True:
            yield from self._random.sample(patterns, len(patterns))

    def _weighed(self, line: str, is_first: bool) -> tuple[int, str]:
        """A line with a weight, and the first under each key, are in every split."""
        if weighted := _WEIGHT.fullmatch(line):
            return int(weighted[1]), weighted[2]
        split = owner(line, _HELD_OUT_ONE_IN)
        if is_first or split == "train":
            return 1, line
        if split == self._split:
            return _OWN_WEIGHT, line
        return 0, line
