"""Labels as a file states them, and the one path by which they become triples or entries in the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass

from triplekit.data.spans import Mention, SpanFinder
from triplekit.ledger import Ledger, Outcome
from triplekit.records import Record, Triple

Note = tuple[Outcome, str]

UNKNOWN_ENTITY = Mention(problem="the relation points to an entity that the record does not have")

_NO_RELATION = {"none", "na", "n/a", "no_relation", "no relation"}


@dataclass(frozen=True, slots=True)
class Label:
    """`note` is what the format already knows about the label's fate. `place` is set if not the record's own."""

    subject: Mention
    relation: str | None
    object: Mention
    score: float | None = None
    note: Note | None = None
    place: str | None = None


def register(mentions: dict[str | None, Mention], id: str | None, mention: Mention) -> None:
    """Files an entity under the id by which relations name it."""
    if mentions.setdefault(id, mention) != mention:
        mentions[id] = Mention(problem="two entities have the same id")


def note_if_no_relation(relation: str) -> Note | None:
    """For the formats that list unrelated pairs too."""
    return (
        ("skipped", "the label says that there is no relation")
        if relation.strip().lower() in _NO_RELATION
        else None
    )


def build_record(
    text: str, labels: Sequence[Label], id: str | int | None, place: str, ledger: Ledger
) -> Record:
    mentions = [mention for label in labels for mention in (label.subject, label.object)]
    finder = SpanFinder(text, mentions, ledger)
    triples = [_build_triple(label, finder, label.place or place, ledger) for label in labels]
    return Record(text, tuple(triple for triple in triples if triple), id, place)


def _build_triple(label: Label, finder: SpanFinder, place: str, ledger: Ledger) -> Triple | None:
    def account(outcome: Outcome, reason: str) -> None:
        ledger.add(outcome, reason, place, describe(label, finder.text))

    if label.note:
        account(*label.note)
        if label.note[0] != "repaired":
            return None
    relation = (label.relation or "").strip()
    if not relation:
        account("lost", "the relation has no name")
        return None
    subject, object_ = finder.find(label.subject, place), finder.find(label.object, place)
    if isinstance(subject, str) or isinstance(object_, str):
        account("lost", subject if isinstance(subject, str) else str(object_))
        return None
    return Triple(subject, relation, object_, label.score)


def describe(label: Label, text: str) -> str:
    return (
        f"({label.subject.describe(text)}, {label.relation or '?'}, {label.object.describe(text)})"
    )
