"""Labels as a file states them, and the one path by which they become a record or are counted."""

from collections.abc import Sequence
from dataclasses import dataclass

from triplekit.data.spans import Mention, SpanFinder
from triplekit.ledger import Entry, Ledger, Outcome
from triplekit.records import Entity, Record, Triple

Note = tuple[Outcome, str]

UNKNOWN_ENTITY = Mention(problem="the relation points to an entity that the record does not have")

_NO_RELATION = {"none", "na", "n/a", "no_relation", "no relation"}


@dataclass(frozen=True, slots=True)
class Label:
    """`note` is what the format knows of the label's fate. `place` is set if not the record's."""

    subject: Mention
    relation: str | None
    object: Mention
    score: float | None = None
    note: Note | None = None
    place: str | None = None

    def describe(self, text: str) -> str:
        subject = self.subject.describe(text)
        return f"({subject}, {self.relation or '?'}, {self.object.describe(text)})"


@dataclass(frozen=True, slots=True)
class RawRecord:
    """What every reader makes of a text. The fields not listed here are as in `Record`.

    Args:
        labels: Its triples.
        mentions: Its entities, if the format lists them apart from the triples.
        unread: The parts of its labels that could not be parsed.
        left_out: Why it is no example at all, which differs from having no triple.
        edited: When its labels last changed, in ISO 8601, if the file says.
    """

    text: str
    place: str
    id: str | int | None = None
    labels: Sequence[Label] = ()
    mentions: Sequence[Mention] = ()
    unread: Sequence[Entry] = ()
    is_tokenized: bool = False
    partial: bool = False
    pages: tuple[int, ...] = ()
    provenance: str | None = None
    left_out: str | None = None
    edited: str = ""


class MentionsById:
    """The entities of a format whose relations name them by an id."""

    def __init__(self) -> None:
        self.listed: list[Mention] = []
        self._by_id: dict[str | None, Mention] = {}

    def add(self, id: str | None, mention: Mention, *, is_entity: bool = True) -> None:
        if is_entity:
            self.listed.append(mention)
        if self._by_id.setdefault(id, mention) != mention:
            self._by_id[id] = Mention(problem="two entities have the same id")

    def __getitem__(self, id: str) -> Mention:
        return self._by_id.get(id, UNKNOWN_ENTITY)


def note_if_no_relation(relation: str) -> Note | None:
    """For the formats that list unrelated pairs too."""
    if relation.strip().lower() in _NO_RELATION:
        return "skipped", "the label says that there is no relation"
    return None


def build_record(raw: RawRecord, ledger: Ledger) -> Record:
    """Finds each label in the text. A text that loses a label on the way becomes partial."""
    own = Ledger(ledger.enter)
    for entry in raw.unread:
        own.enter(entry)
    related = [mention for label in raw.labels for mention in (label.subject, label.object)]
    finder = SpanFinder(raw.text, [*related, *raw.mentions], own)
    built = [_build_triple(label, finder, label.place or raw.place, own) for label in raw.labels]
    triples = tuple(triple for triple in built if triple)
    return Record(
        text=raw.text,
        triples=triples,
        id=raw.id,
        place=raw.place,
        is_tokenized=raw.is_tokenized,
        entities=_build_entities(raw, triples, finder, own) if raw.mentions else (),
        partial=raw.partial or bool(raw.unread) or own.count("lost") > 0,
        pages=raw.pages,
        provenance=raw.provenance,
    )


def _build_triple(label: Label, finder: SpanFinder, place: str, ledger: Ledger) -> Triple | None:
    def account(outcome: Outcome, reason: str) -> None:
        ledger.add(outcome, reason, place, label.describe(finder.text))

    if label.note:
        account(*label.note)
        if label.note[0] != "repaired":
            return None
    relation = (label.relation or "").strip()
    if not relation:
        account("lost", "the relation has no name")
        return None
    subject = finder.find(label.subject, place)
    object_ = finder.find(label.object, place)
    if isinstance(subject, str) or isinstance(object_, str):
        account("lost", subject if isinstance(subject, str) else str(object_))
        return None
    return Triple(subject, relation, object_, label.score)


def _build_entities(
    raw: RawRecord, triples: Sequence[Triple], finder: SpanFinder, ledger: Ledger
) -> tuple[Entity, ...]:
    """The listed entities, then any that only a triple has."""
    counted = {
        mention
        for label in raw.labels
        if label.note is None
        for mention in (label.subject, label.object)
    }
    entities: list[Entity] = []
    for mention in raw.mentions:
        found = finder.find(mention, raw.place)
        if isinstance(found, Entity):
            entities.append(found)
        elif mention not in counted:  # Otherwise its triple was lost for the same reason.
            ledger.add("lost", found, raw.place, mention.describe(raw.text), "entity")
    names = {entity.text for entity in entities}
    for triple in triples:
        for entity in (triple.subject, triple.object):
            if entity.start is not None or entity.text not in names:
                entities.append(entity)
    return tuple(dict.fromkeys(entities))
