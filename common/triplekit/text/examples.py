"""Labelled records to windows with token triples, counting each label that cannot be used."""

import logging
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

from triplekit.ledger import Ledger
from triplekit.models import TokenTriple
from triplekit.recipe import Recipe
from triplekit.records import Record, Triple
from triplekit.text.given_tokens import without_closing_stop
from triplekit.text.mentions import MentionFinder, MentionRule
from triplekit.text.tokenizer import Tokenizer, Tokens
from triplekit.text.windows import Window, Windowing

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    """One window of the record with index `record`.

    `entities` holds (first, last, type), counted as in `triples`.
    """

    record: int
    window: Window
    token_ids: list[int]
    triples: list[TokenTriple]
    entities: list[tuple[int, int, int]]


@dataclass(frozen=True)
class ExampleSet:
    """Relations and types are indices into the lists here. `tokens` has an item for each record."""

    examples: list[Example]
    tokens: list[Tokens]
    relations: list[str]
    entity_types: list[str]
    windowing: Windowing


class _Label(NamedTuple):
    """A triple with the first and last token of each entity, counted in the whole text."""

    triple: Triple
    subject: tuple[int, int]
    object: tuple[int, int]

    @property
    def first(self) -> int:
        return min(self.subject[0], self.object[0])

    @property
    def last(self) -> int:
        return max(self.subject[1], self.object[1])


def make_examples(
    records: Sequence[Record],
    tokenizer: Tokenizer,
    recipe: Recipe,
    ledger: Ledger,
    listed: list[str] | None = None,
) -> ExampleSet:
    """The windows to train on.

    A window without triples teaches that it has none. So it is left out if its record is partial,
    or loses a label here.

    Args:
        records: The labelled texts.
        tokenizer: The backbone's.
        recipe: Gives the windows' length and the rule for placing strings.
        ledger: Takes the labels that are lost or repaired.
        listed: Fixes the relations and their order. It must hold all of the records'.
    """
    tokenized = tokenizer.tokenize([record.text for record in records])
    rule = cast(MentionRule, recipe.mentions)
    labels = [
        list(_align(record, tokens, rule, ledger))
        for record, tokens in zip(records, tokenized, strict=True)
    ]
    extents = [
        (tokens, each.first, each.last)
        for tokens, own in zip(tokenized, labels, strict=True)
        for each in own
    ]
    windowing = Windowing.for_labels(recipe.max_length, extents)

    triples = [triple for record in records for triple in record.triples]
    relations = _indices(listed or sorted({triple.relation for triple in triples}))
    named_types = {
        entity.type
        for triple in triples
        for entity in (triple.subject, triple.object)
        if entity.type
    }
    types = _indices(sorted(named_types) if recipe.entity_types else [])

    examples = []
    left_out = 0
    for index, (record, tokens, own) in enumerate(zip(records, tokenized, labels, strict=True)):
        in_windowing = Ledger(ledger.enter)
        windows = _windows(windowing, tokens, own, record.place, in_windowing)
        has_lost_labels = len(own) < len(set(record.triples)) or in_windowing.count("lost")
        for window, inside in windows.items():
            if not inside and (record.partial or has_lost_labels):
                left_out += 1
                continue
            token_ids = tokenizer.window_ids(tokens, window.start, window.stop)
            targets = _in_window(inside, window, relations, types)
            examples.append(Example(index, window, token_ids, *targets))
    if left_out:
        logger.info(
            "%d window(s) without triples are not trained on, since their texts are partial.",
            left_out,
        )
    return ExampleSet(examples, tokenized, list(relations), list(types), windowing)


def _indices(names: list[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(names)}


def _align(record: Record, tokens: Tokens, rule: MentionRule, ledger: Ledger) -> Iterator[_Label]:
    finder = MentionFinder.of(record)
    for listed in dict.fromkeys(record.triples):
        if (triple := finder.locate(listed, rule)) is None:
            ledger.add("lost", "an entity is not in the text", record.place, str(listed))
            continue
        triple = without_closing_stop(record, triple)
        spans = [triple.subject.span, triple.object.span]
        subject, object_ = (tokens.covering(*span) for span in spans)
        if subject is None or object_ is None:
            ledger.add(
                "lost",
                "the tokenizer drops all of an entity's characters",
                record.place,
                str(triple),
            )
            continue
        if [tokens.characters(*subject), tokens.characters(*object_)] != spans:
            ledger.add(
                "repaired",
                "an entity was moved to the edges of its tokens",
                record.place,
                str(triple),
            )
        yield _Label(triple, subject, object_)


def _windows(
    windowing: Windowing, tokens: Tokens, labels: list[_Label], place: str, ledger: Ledger
) -> dict[Window, list[_Label]]:
    """The windows that prediction would read, and one more for each label that they all miss."""
    labels = sorted(labels, key=lambda label: label.first)

    def inside(window: Window) -> list[_Label]:
        low, high = (
            bisect_left(labels, edge, key=lambda label: label.first)
            for edge in (window.start, window.stop)
        )
        return [label for label in labels[low:high] if label.last < window.stop]

    windows = {window: inside(window) for window in windowing.split(tokens)}
    covered = {label for held in windows.values() for label in held}
    for label in labels:
        if label in covered:
            continue
        if extra := windowing.around(tokens, label.first, label.last):
            windows[extra] = inside(extra)
            covered.update(windows[extra])
        else:
            size = f"{windowing.max_length} tokens (see --max-length)"
            reason = f"the entities do not fit one window of {size}"
            ledger.add("lost", reason, place, str(label.triple))
    return windows


def _in_window(
    labels: list[_Label], window: Window, relations: dict[str, int], types: dict[str, int]
) -> tuple[list[TokenTriple], list[tuple[int, int, int]]]:
    triples, entities = set(), set()
    for triple, subject, object_ in labels:
        s_first, s_last, o_first, o_last = (
            window.position_of(token) for token in (*subject, *object_)
        )
        triples.add(TokenTriple(s_first, s_last, o_first, o_last, relations[triple.relation]))
        for first, last, name in (
            (s_first, s_last, triple.subject.type),
            (o_first, o_last, triple.object.type),
        ):
            if name is not None and name in types:
                entities.add((first, last, types[name]))
    return sorted(triples), sorted(entities)
