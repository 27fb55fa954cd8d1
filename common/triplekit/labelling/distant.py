"""Distant supervision: a sentence that names both ends of a known fact is taken to state it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from triplekit.labelling.fact_table import Fact
from triplekit.labelling.names import Match, NameMatcher, closest, longest, name_key
from triplekit.records import Entity, Record, Span, Triple
from triplekit.text.sentences import split_sentences


class FactLabeller:
    """Labels texts with known facts, and keeps track of the facts that it has not met.

    Args:
        facts: The known facts. Repeats count once.
        aliases: From another spelling to the name that it stands for.

    Attributes:
        relations: The relations, in the order of their first facts.
        fact_count: The number of distinct facts.
    """

    def __init__(self, facts: Iterable[Fact], aliases: Mapping[str, str]) -> None:
        self._matcher = NameMatcher()
        self._name_by_key: dict[str, str] = {}
        self._name_by_spelling: dict[str, str] = {}
        self._relations_between: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        self._unmatched: dict[Fact, None] = {}  # A set that keeps the table's order.
        self._names_seen: set[str] = set()

        for spelling in [*aliases, *aliases.values()]:
            name = _final_name(spelling, aliases)
            self._matcher.add(spelling, name)
            self._name_by_spelling[spelling] = name
            self._name_by_key[name_key(spelling)] = name
        for fact in facts:
            self._add(fact)

        self.relations = list(dict.fromkeys(fact.relation for fact in self._unmatched))
        self.fact_count = len(self._unmatched)

    def label(self, record: Record) -> Record:
        """The record with the known names and facts in its text. It is always partial."""
        matches = longest(self._matcher.find_all(record.text))
        entities = {match.span: _entity(record.text, match) for match in matches}
        self._names_seen.update(name for match in matches for name in match.names)
        triples = []
        for sentence in _by_sentence(record.text, matches):
            for subject, object_, relation in sorted(set(self._stated(sentence))):
                triples.append(Triple(entities[subject], relation, entities[object_]))
        return replace(
            record, triples=tuple(triples), entities=tuple(entities.values()), partial=True
        )

    @property
    def unmatched_count(self) -> int:
        return len(self._unmatched)

    def unmatched(self) -> Iterator[tuple[Fact, str]]:
        """Each fact that no text has matched so far, and why, in the table's order."""
        for fact in self._unmatched:
            has_subject = fact.subject in self._names_seen
            has_object = fact.object in self._names_seen
            if has_subject and has_object:
                yield fact, "the names never share a sentence"
            elif has_subject:
                yield fact, "the object was not found"
            elif has_object:
                yield fact, "the subject was not found"
            else:
                yield fact, "neither name was found"

    def _add(self, fact: Fact) -> None:
        subject = self._known(fact.subject)
        object_ = self._known(fact.object)
        fact = Fact(subject, fact.relation, object_)
        if fact not in self._unmatched:
            self._unmatched[fact] = None
            objects = self._relations_between[subject]
            objects[object_] = (*objects.get(object_, ()), fact.relation)

    def _known(self, spelling: str) -> str:
        """The name that a table's cell stands for. The matcher learns it on first sight."""
        if spelling not in self._name_by_spelling:
            name = spelling
            if self._name_by_key:
                name = self._name_by_key.get(name_key(spelling), spelling)
            self._name_by_spelling[spelling] = name
            self._matcher.add(spelling, name)
        return self._name_by_spelling[spelling]

    def _stated(self, sentence: list[Match]) -> Iterator[tuple[Span, Span, str]]:
        """The known facts among one sentence's names, each on its closest pair of mentions."""
        places: dict[str, list[Span]] = defaultdict(list)
        for match in sentence:
            for name in match.names:
                places[name].append(match.span)
        for subject in places:
            objects = self._relations_between.get(subject, {})
            # An intersection walks the smaller side, so a hub costs no more than any other name.
            for object_ in objects.keys() & places.keys():
                pair = closest(places[subject], places[object_])
                if pair is None:
                    continue
                for relation in objects[object_]:
                    self._unmatched.pop(Fact(subject, relation, object_), None)
                    yield *pair, relation


def _final_name(spelling: str, aliases: Mapping[str, str]) -> str:
    """A name may be an alias in its turn. Names that form a circle all stand for one of them."""
    passed: dict[str, int] = {}
    while spelling in aliases:
        if spelling in passed:
            return min(list(passed)[passed[spelling] :])
        passed[spelling] = len(passed)
        spelling = aliases[spelling]
    return spelling


def _entity(text: str, match: Match) -> Entity:
    """Its id is the table's name, which ties an alias to the other mentions."""
    written = text[match.start : match.end]
    name = written if written in match.names else match.names[0]
    return Entity(written, match.start, match.end, id=name)


def _by_sentence(text: str, matches: list[Match]) -> Iterator[list[Match]]:
    """The matches of each sentence. No sentence ends inside a known name, such as "Yahoo! Inc"."""
    if len(matches) < 2:
        return
    ends = (piece.end for piece in split_sentences(text))
    end = 0
    sentence: list[Match] = []
    for match in matches:
        if match.start >= end:
            yield sentence
            sentence = []
        sentence.append(match)
        while end < match.end:
            end = next(ends, len(text))
    yield sentence
