"""Writes the synthetic demo corpus from patterns.toml and names.toml.

python tools/demo_corpus/generate.py
"""

import json
import random
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from triplekit.records import Entity, Record, Triple

HERE = Path(__file__).parent
OUT = HERE.parents[1] / "common" / "triplekit" / "data" / "demo"
NAMES = tomllib.loads((HERE / "names.toml").read_text(encoding="utf-8"))
PATTERNS = tomllib.loads((HERE / "patterns.toml").read_text(encoding="utf-8"))

SIZES = {"train": 1000, "dev": 150, "test": 200}
# Some frames, too, come out without a triple.
SHARES = {
    "frames": 0.42,
    "facts": 0.4,
    "none": 0.18,
}
NAME_OWNERS = ["train", "train", "train", "dev", "train", "train", "train", "test"]
PATTERN_OWNERS = ["train"] * 8 + ["dev", "test"]
MAX_WORDS = 28
GENDERED = {
    "he": ("she", "he"),
    "He": ("She", "He"),
    "his": ("her", "his"),
    "husband": ("wife", "husband"),
}

Pattern = tuple[str, str]  # The triples that it states, and its text.


@dataclass(frozen=True)
class Thing:
    """What fills a slot."""

    name: str
    type: str
    male: bool = False


@dataclass
class Draft:
    """A sentence on its way.

    `stated` keeps a person from getting two phrases about one relation.
    """

    text: str = ""
    triples: list[Triple] = field(default_factory=list)
    mentions: dict[Thing, Entity] = field(default_factory=dict)
    stated: set[tuple[Thing, str]] = field(default_factory=set)
    usable: bool = True

    def add(self, words: str) -> None:
        self.text += words if self.text else words[:1].upper() + words[1:]

    def mention(self, thing: Thing) -> None:
        name = thing.name.removeprefix("the ")
        # No article fits there.
        self.usable &= name == thing.name or not self.text.endswith("-based ")
        self.add(thing.name)
        self.usable &= self.text.count(name) == 1
        self.mentions[thing] = Entity(name, len(self.text) - len(name), len(self.text), thing.type)


def items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def dealt[Item](everything: Sequence[Item], owners: list[str], wanted: set[str]) -> list[Item]:
    return [item for index, item in enumerate(everything) if owners[index % len(owners)] in wanted]


class Writer:
    """Writes one split, with names of its own.

    Args:
        split: "train", "dev" or "test". Dev and test add patterns of their own to those of train.
    """

    def __init__(self, split: str) -> None:
        self.split = split
        self.random = random.Random(split)
        lists = {key: items(text) for key, text in NAMES["names"].items()}
        self.names = {key: dealt(names, NAME_OWNERS, {split}) for key, names in lists.items()}
        countries = [
            line.split(": ")
            for line in dealt(NAMES["names"]["places"].splitlines(), NAME_OWNERS, {split})
        ]
        self.places = [(city, country) for country, cities in countries for city in items(cities)]
        sentences = self.patterns("sentences")
        self.decks = {
            "frames": self.deck([("", frame) for frame in PATTERNS["frames"].splitlines()]),
            "facts": self.deck([pattern for pattern in sentences if pattern[0]]),
            "none": self.deck([pattern for pattern in sentences if not pattern[0]]),
            "PER": self.deck(self.patterns("person")),
            "ORG": self.deck(self.patterns("firm")),
        }

    def patterns(self, table: str) -> list[Pattern]:
        """The first pattern under each key, its plainest, is always in train."""
        groups = [
            [(key, line) for line in text.splitlines()] for key, text in PATTERNS[table].items()
        ]
        others = [pattern for group in groups for pattern in group[1:]]
        return [group[0] for group in groups] + dealt(others, PATTERN_OWNERS, {"train", self.split})

    def deck(self, patterns: list[Pattern]) -> Iterator[Pattern]:
        """Uses every pattern before it repeats one."""
        while True:
            yield from self.random.sample(patterns, len(patterns))

    def records(self, taken: set[str]) -> list[Record]:
        """`taken` holds the texts so far, of all splits, without their full stops."""
        found: list[Record] = []
        while len(found) < SIZES[self.split]:
            draft = self.sentence()
            if (
                draft.usable
                and len(draft.text.split()) <= MAX_WORDS
                and draft.text.rstrip(".") not in taken
            ):
                taken.add(draft.text.rstrip("."))
                found.append(
                    Record(draft.text, tuple(draft.triples), f"{self.split}-{len(found) + 1}")
                )
        return found

    def sentence(self) -> Draft:
        [kind] = self.random.choices(list(SHARES), list(SHARES.values()))
        labels, text = next(self.decks[kind])
        if not text.endswith("?"):
            chance = self.random.random() if re.search(r"\{[A-Z]\}", text) else 1
            if chance < 0.1:
                text = f"{self.random.choice(PATTERNS['openings'].splitlines())} {text}"
            elif chance < 0.17:
                text += self.random.choice(PATTERNS["endings"].splitlines())
            text += "." if self.random.random() < 0.85 else ""
        draft = Draft()
        self.write(draft, (labels, text), self.cast())
        return draft

    def write(self, draft: Draft, pattern: Pattern, cast: dict[str, Thing]) -> None:
        labels, text = pattern
        text = re.sub(
            r"\(([^()]*)\)", lambda choice: self.random.choice(choice[1].split("|")), text
        )
        for piece in re.split(r"(\{\w+\}|<\w>)", text):
            slot = piece[1:-1]
            if piece.startswith("<"):
                subject = cast[slot]
                own_cast = self.cast() | {"P" if subject.type == "PER" else "O": subject}
                self.write(draft, self.phrase(draft, subject), own_cast)
            elif not piece.startswith("{"):
                draft.add(piece)
            elif slot in cast:
                draft.mention(cast[slot])
            else:
                draft.add(self.word(slot, cast))
        for label in filter(None, items(labels)):
            head, relation, tail = label.split()
            first, second = draft.mentions[cast[head]], draft.mentions[cast[tail]]
            draft.triples.append(Triple(first, relation, second))
            if relation == "spouse":
                draft.triples.append(Triple(second, relation, first))

    def phrase(self, draft: Draft, subject: Thing) -> Pattern:
        while True:
            labels, text = next(self.decks[subject.type])
            topic = (subject, labels.split()[1] if labels else "")
            if topic not in draft.stated:
                draft.stated.add(topic)
                return labels, text

    def word(self, slot: str, cast: dict[str, Thing]) -> str:
        if slot == "wife":
            return GENDERED["husband"][cast["Q"].male]
        if slot in GENDERED:
            return GENDERED[slot][cast["P"].male]
        return self.random.choice(items(NAMES["words"][slot]))

    def cast(self) -> dict[str, Thing]:
        cast = {slot: self.thing("person", "PER") for slot in "PQR"}
        cast |= {slot: self.thing("firm", "ORG") for slot in "OF"}
        cast |= {slot: self.thing("school", "ORG") for slot in "UV"}
        cast["E"] = self.thing("school" if self.random.random() < 0.25 else "firm", "ORG")
        for slots in ("CN", "DM"):
            place = self.random.choice(self.places)
            cast |= {slot: Thing(name, "LOC") for slot, name in zip(slots, place, strict=True)}
        for slot in "LK":
            city, country = self.random.choice(self.places)
            cast[slot] = Thing(country if self.random.random() < 0.2 else city, "LOC")
        return cast

    def thing(self, form: str, type_: str) -> Thing:
        choose, male = self.random.choice, self.random.random() < 0.5
        name = choose(items(NAMES["forms"][form])).format(
            first=choose(self.names["men" if male else "women"]),
            surname=choose(self.names["surnames"]),
            firm=choose(self.names["firms"]),
            city=choose(self.places)[0],
        )
        return Thing(name if name.startswith("the ") else name[0].upper() + name[1:], type_, male)


def generate(folder: Path) -> None:
    taken: set[str] = set()
    for split in SIZES:
        lines = [
            json.dumps(record.to_json(), ensure_ascii=False) + "\n"
            for record in Writer(split).records(taken)
        ]
        (folder / f"{split}.jsonl").write_text("".join(lines), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    generate(OUT)
