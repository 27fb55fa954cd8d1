"""A text on its way, with its mentions and facts."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from things import Thing

from triplekit.records import Entity, Record, Triple

_MOST_OTHER_WORDS = 36  # Names do not count, so that a list can be long.
_ONE_OBJECT_ONLY = ("birthplace", "headquarters", "located_in")
_ENDS_SENTENCE = re.compile(r"((?<![A-Z])[.?!] *|\n)\Z")  # Not the stop of "B.A."
_ENDS_IN_ARTICLE = re.compile(r"(^|\s)[Aa] \Z")
_VOWEL_SOUND = re.compile(r"(?!eu|uk|uni|ur|ut)[aeiou]", re.IGNORECASE)


class _Fact(NamedTuple):
    subject: Thing
    relation: str
    object: Thing
    stated_at: int


class Draft:
    """Joins words and names, and mends the capitals, articles and punctuation where they meet."""

    def __init__(self) -> None:
        self._text = ""
        self._starts_sentence = True
        self._mentions: dict[Thing, list[Entity]] = defaultdict(list)
        self._facts: list[_Fact] = []

    def add(self, words: str) -> None:
        if not words:
            return
        if words[0] in ".,;:?!)":
            # An apposition's closing comma gives way to other punctuation.
            self._text = self._text.removesuffix(",")
        ends_sentence = bool(_ENDS_SENTENCE.search(words))
        if self._text.endswith("."):
            words = words.removeprefix(".")
        self._append(words)
        self._starts_sentence |= ends_sentence

    def mention(self, thing: Thing, name: str) -> None:
        """Adds one of a thing's names. A leading "the" is left outside the mention."""
        self._append(name)
        end = len(self._text)
        start = end - len(name.removeprefix("the "))
        self._mentions[thing].append(Entity(self._text[start:], start, end, thing.type))

    def state(self, subject: Thing, relation: str, object_: Thing) -> None:
        """Notes that the text so far has stated a fact."""
        self._facts.append(_Fact(subject, relation, object_, len(self._text)))
        if relation == "spouse":
            self._facts.append(_Fact(object_, relation, subject, len(self._text)))

    def is_usable(self) -> bool:
        """False if it is too long, gives two things one name, or contradicts itself."""
        mentions = [mention for own in self._mentions.values() for mention in own]
        name_words = sum(len(mention.text.split()) for mention in mentions)
        is_short = len(self._text.split()) - name_words <= _MOST_OTHER_WORDS
        names = Counter(own[0].text for own in self._mentions.values())
        # A place comes twice only if two slots drew it, and `_meant` would mix those up.
        places = Counter(mention.text for mention in mentions if mention.type == "LOC")
        unique_facts = Counter(
            (fact.subject, fact.relation)
            for fact in self._facts
            if fact.relation in _ONE_OBJECT_ONLY
        )
        counts = [*names.values(), *places.values(), *unique_facts.values()]
        return is_short and all(count == 1 for count in counts)

    def record(self, id_: str) -> Record:
        triples = [
            Triple(
                self._meant(fact.subject, fact.stated_at),
                fact.relation,
                self._meant(fact.object, fact.stated_at),
            )
            for fact in self._facts
        ]
        mentions = [mention for own in self._mentions.values() for mention in own]
        mentions.sort(key=lambda mention: mention.span)
        text = self._text.removesuffix(",")
        return Record(text, tuple(dict.fromkeys(triples)), id_, entities=tuple(mentions))

    def _meant(self, thing: Thing, stated_at: int) -> Entity:
        """The last mention before a fact was stated, or else the first one after."""
        mentions = self._mentions[thing]
        earlier = [mention for mention in mentions if mention.span[1] <= stated_at]
        return earlier[-1] if earlier else mentions[0]

    def _append(self, words: str) -> None:
        if _ENDS_IN_ARTICLE.search(self._text) and _VOWEL_SOUND.match(words):
            self._text = self._text.removesuffix(" ") + "n "
        if self._starts_sentence and (letter := re.search(r"\w", words)):
            words = words[: letter.start()] + letter[0].upper() + words[letter.end() :]
            self._starts_sentence = False
        self._text += words
