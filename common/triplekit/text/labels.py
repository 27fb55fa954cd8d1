"""Placing a record's labels on its tokens, counting each that is lost or moved."""

from collections.abc import Iterator
from typing import NamedTuple

from triplekit.ledger import Ledger
from triplekit.records import Entity, Record, Span, Triple
from triplekit.text.given_tokens import without_closing_stop
from triplekit.text.mentions import MentionFinder, MentionRule
from triplekit.text.tokenizer import Tokens


class Label(NamedTuple):
    """A triple with the first and last token of each entity, counted in the whole text."""

    triple: Triple
    subject: Span
    object: Span

    @property
    def first(self) -> int:
        return min(self.subject[0], self.object[0])

    @property
    def last(self) -> int:
        return max(self.subject[1], self.object[1])


class Mention(NamedTuple):
    """A labelled entity's first and last token, counted in the whole text, and its type."""

    first: int
    last: int
    type: str | None


def place_triples(
    record: Record, tokens: Tokens, rule: MentionRule, ledger: Ledger
) -> Iterator[Label]:
    """Each of the record's distinct triples that can be placed.

    Args:
        record: The labelled text.
        tokens: Its tokens.
        rule: Which mentions a label without offsets means.
        ledger: Takes the labels that are lost or repaired.
    """
    finder = MentionFinder.of(record)
    for listed in dict.fromkeys(record.triples):
        found = finder.locate(listed, rule)
        if found is None:
            ledger.add("lost", "an entity is not in the text", record.place, str(listed))
            continue
        entities = [without_closing_stop(record, each) for each in (found.subject, found.object)]
        triple = Triple(entities[0], found.relation, entities[1])
        subject = tokens.covering(*triple.subject.span)
        object_ = tokens.covering(*triple.object.span)
        if subject is None or object_ is None:
            reason = "the tokenizer drops all of an entity's characters"
            ledger.add("lost", reason, record.place, str(triple))
            continue
        covered = [tokens.characters(*subject), tokens.characters(*object_)]
        if covered != [triple.subject.span, triple.object.span]:
            reason = "an entity was moved to the edges of its tokens"
            ledger.add("repaired", reason, record.place, str(triple))
        yield Label(triple, subject, object_)


def place_mentions(record: Record, tokens: Tokens, ledger: Ledger) -> list[Mention]:
    """The record's `entities`. One without offsets stands for each of its occurrences."""
    finder = MentionFinder.of(record)
    mentions = []
    for listed in record.entities:
        placed = [without_closing_stop(record, each) for each in _occurrences(listed, finder)]
        covered = [span for each in placed if (span := tokens.covering(*each.span))]
        if not covered:
            ledger.add(
                "skipped", "a mention is not in the text", record.place, listed.text, "entity"
            )
        mentions += [Mention(first, last, listed.type) for first, last in covered]
    return mentions


def _occurrences(entity: Entity, finder: MentionFinder) -> list[Entity]:
    if entity.start is not None:
        return [entity]
    return [finder.placed(entity, span) for span in finder.places(entity.text)]
