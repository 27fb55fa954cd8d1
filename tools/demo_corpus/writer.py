"""Expanding the patterns into labelled texts."""

import itertools
import re
from random import Random

from draft import Draft
from grammar import Grammar, Label
from things import Cast, Names, Thing
from verbs import VerbPhrase

from triplekit.records import Record

_PIECE = re.compile(r"(\{[\w.]+\}|<[^<>]+>)")
_CALL = re.compile(r"<(?P<denied>!?)(?P<rule>\w+) ?(?P<slots>[A-Z][\w+]*)? ?(?P<form>\w+)?>")
_OWN_SLOT = {"PER": "P", "ORG": "O", "LOC": "C"}  # What a rule calls the thing that it is about.
_VERB_RULES = ("does", "is", "aims", "firm_does", "place_is")
_GENDERED = {
    "he": ("she", "he"),
    "his": ("her", "his"),
    "him": ("her", "him"),
    "husband": ("wife", "husband"),
    "son": ("daughter", "son"),
    "brother": ("sister", "brother"),
    "widower": ("widow", "widower"),
    "Mr": ("Ms", "Mr"),
}


class Writer:
    """Writes the texts of one split.

    Args:
        split: "train", "dev" or "test". It also seeds the choices.
    """

    def __init__(self, split: str) -> None:
        self._random = Random(split)
        self._grammar = Grammar(split, self._random)
        self._names = Names(split, self._random)
        self._draft = Draft()
        self._constants: dict[str, str] = {}  # Words that stay the same through a text.

    def record(self, id_: str) -> Record:
        while True:
            self._draft = Draft()
            self._constants = {"cell": self._random.choice([" | ", " | ", "\t"]), "line": "\n"}
            self._expand("text", about=[], form=None, denied=set())
            if self._draft.is_usable():
                return self._draft.record(id_)

    def _expand(self, rule: str, about: list[Thing], form: str | None, denied: set[Thing]) -> None:
        """Writes one of a rule's patterns, and states its labels.

        Args:
            rule: The name of a table in patterns/.
            about: The things that the pattern is about, if any.
            form: The form for a verb phrase, if it is not a plain statement.
            denied: Things of which nothing is stated here.
        """
        given = {_OWN_SLOT[about[0].type]: about} if about else {}
        while True:
            pattern = self._grammar.pattern(rule)
            cast = Cast(self._names, given)
            if all(cast[label.object] for label in pattern.labels):
                break
        text = self._grammar.chosen(pattern.text)
        if rule in _VERB_RULES:
            phrase = VerbPhrase(text, is_plural=len(about) > 1 and form != "single")
            [slot] = given
            inflected = phrase.inflected(form or "stated", f"{{{slot}}}")
            self._constants["aux"] = phrase.auxiliary
            self._write(self._grammar.chosen(inflected), cast, denied)
        else:
            self._write(text, cast, denied, form)
        for label in pattern.labels:
            for subject, object_ in _pairs(label, cast):
                if denied.isdisjoint([subject, object_]):
                    self._draft.state(subject, label.relation, object_)

    def _write(self, text: str, cast: Cast, denied: set[Thing], form: str | None = None) -> None:
        """Writes a pattern whose choices are made. `form` passes on to the rules that it calls."""
        for piece in _PIECE.split(text):
            if call := _CALL.fullmatch(piece):
                slots = re.findall(r"\w+", call["slots"] or "")
                about = [thing for slot in slots for thing in cast[slot]]
                own_denied = denied.union(about) if call["denied"] else denied
                self._expand(call["rule"], about, call["form"] or form, own_denied)
            elif piece.startswith("{"):
                self._fill(piece.strip("{}"), cast, denied)
            else:
                self._draft.add(piece)

    def _fill(self, field: str, cast: Cast, denied: set[Thing]) -> None:
        slot, _, aspect = field.partition(".")
        if field in self._constants:
            self._draft.add(self._constants[field])
        elif field.islower():
            self._write(self._grammar.word(field), cast, denied)
        elif aspect in _GENDERED:
            self._draft.add(_GENDERED[aspect][cast[slot][0].is_male])
        else:
            self._enumerate(cast[slot], aspect)

    def _enumerate(self, things: list[Thing], aspect: str) -> None:
        """Mentions one thing, or several as in "A, B and C"."""
        last_joints = [" and "]
        if len(things) > 2:
            last_joints += [", and "]
        if len(things) > 3:
            last_joints += [" and ", ", "]
        for index, thing in enumerate(things):
            if 0 < index < len(things) - 1:
                self._draft.add(", ")
            elif index > 0:
                self._draft.add(self._random.choice(last_joints))
            names = {
                "": thing.name,
                "bare": thing.name.removeprefix("the "),
                "short": thing.short,
                "first": thing.first,
            }
            self._draft.mention(thing, names[aspect])


def _pairs(label: Label, cast: Cast) -> list[tuple[Thing, Thing]]:
    """Two lists are paired off in order. A single thing goes with each item of a list."""
    subjects = cast[label.subject]
    objects = cast[label.object]
    if len(subjects) > 1 and len(objects) > 1:
        return list(zip(subjects, objects, strict=True))
    return list(itertools.product(subjects, objects))
