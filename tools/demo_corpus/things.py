"""The people, organisations and places that fill the patterns' slots."""

import re
import string
from dataclasses import dataclass
from random import Random

from lists import items, load, owner

_HELD_OUT_ONE_IN = 10
_PART = re.compile(r"\{(\w+)\}")
_KINDS = {
    **dict.fromkeys("PQR", "person"),
    **dict.fromkeys("OFH", "firm"),
    **dict.fromkeys("UV", "school"),
    **dict.fromkeys("CD", "city"),
    **dict.fromkeys("LKJ", "place"),
    "E": "employer",
    "T": "landmark",
    "Z": "country",
}
_CONTAINERS = {"N": "C", "M": "D", "G": "N", "W": "T"}  # N is the place that C lies in.


@dataclass(frozen=True, eq=False)
class Thing:
    """What a name stands for.

    Args:
        name: Its full name, after "the " if it takes one.
        type: "PER", "ORG" or "LOC".
        short: What it is called when it is mentioned again.
        first: A person's first name.
        is_male: Chooses a person's pronouns.
        container: The place that a place lies in.
    """

    name: str
    type: str
    short: str = ""
    first: str = ""
    is_male: bool = False
    container: Thing | None = None


class Names:
    """Makes things from the names of one split.

    Args:
        split: "train", "dev" or "test".
        random: Makes every choice.
    """

    def __init__(self, split: str, random: Random) -> None:
        self.random = random
        lists = load("names.toml")
        self._forms = {kind: items(text) for kind, text in lists["forms"].items()}
        self._parts = {kind: items(text) for kind, text in lists["shared"].items()}
        self._parts["letter"] = list(string.ascii_uppercase)
        for kind, text in lists["own"].items():
            names = items(text)
            self._parts[kind] = [name for name in names if owner(name, _HELD_OUT_ONE_IN) == split]
        self._places = _places(split)
        self._parts["city"] = [city.name for city in self._places["city"]]

    def thing(self, kind: str) -> Thing:
        if kind == "employer":
            kind = self.random.choices(["firm", "school"], [5, 1])[0]
        if kind == "place":
            kind = self.random.choices(["city", "region", "country"], [16, 1, 3])[0]
        if kind in self._places:
            return self.random.choice(self._places[kind])
        if kind == "person":
            return self._person()
        stem = self._filled("{stem}")
        name = self._filled(f"{{{kind}}}", stem=stem)
        return Thing(name, "ORG", short=stem if stem in name else name)

    def _person(self) -> Thing:
        is_male = self.random.random() < 0.5
        given_names = self._parts["men" if is_male else "women"]
        first, middle = self.random.sample(given_names, 2)
        last = self._filled("{family}")
        name = self._filled("{person}", first=first, middle=middle, last=last)
        short = last if last in name else first
        return Thing(name, "PER", short, first, is_male)

    def _filled(self, form: str, **given: str) -> str:
        def part(slot: re.Match[str]) -> str:
            kind = slot[1]
            if kind in given:
                return given[kind]
            if kind in self._forms:
                return self._filled(self.random.choice(self._forms[kind]), **given)
            return self.random.choice(self._parts[kind])

        return _PART.sub(part, form)


def _places(split: str) -> dict[str, list[Thing]]:
    """The split's places by kind."""
    lists = load("places.toml")[split]
    places: dict[str, list[Thing]] = {"country": [], "region": [], "city": [], "landmark": []}
    known: dict[str, Thing] = {}
    for kind in ("region", "city", "landmark"):
        for line in lists[kind].splitlines():
            container, names = line.split(": ")
            if container not in known:
                known[container] = Thing(container, "LOC")
                places["country"].append(known[container])
            for name in items(names):
                known[name] = Thing(name, "LOC", container=known[container])
                places[kind].append(known[name])
    return places


class Cast:
    """What the slots of one pattern stand for. A slot is filled when it is first asked for.

    Args:
        names: Supplies new things.
        given: The slots that the calling pattern has filled.
    """

    def __init__(self, names: Names, given: dict[str, list[Thing]]) -> None:
        self._names = names
        self._slots = dict(given)
        # Short lists are all of one length, so that "respectively" can pair them off.
        self._few = names.random.choice([2, 2, 2, 3, 3])

    def __getitem__(self, slot: str) -> list[Thing]:
        """The things in a slot. There are none if it is for the container of a country."""
        if slot not in self._slots:
            self._slots[slot] = self._new(slot)
        return self._slots[slot]

    def _new(self, slot: str) -> list[Thing]:
        letter = slot[0]
        ending = slot[1:]
        if letter in _CONTAINERS:
            inner = self[_CONTAINERS[letter] + ending]
            return [thing.container for thing in inner if thing.container]
        many = round(self._names.random.triangular(4, 28, 4))
        count = {"": 1, "s": self._few, "ss": many}[ending]
        return [self._names.thing(_KINDS[letter]) for _ in range(count)]
