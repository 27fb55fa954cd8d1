"""Labelled records to windows with token triples, counting each label that cannot be used."""

import logging
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import cast

from triplekit.ledger import Ledger
from triplekit.models import TokenTriple
from triplekit.recipe import Recipe
from triplekit.records import Record
from triplekit.text.labels import Label, Mention, place_mentions, place_triples
from triplekit.text.markup import plain_texts
from triplekit.text.mentions import MentionRule
from triplekit.text.names import NameRules
from triplekit.text.operations import NUMPY, as_strings
from triplekit.text.tokenizer import Tokenizer, Tokens
from triplekit.text.windows import Window, Windowing

logger = logging.getLogger(__name__)

NO_TYPE = -1
_NAMES_WITH_MARKUP = 0.005  # From this share of the names up, markup is part of the language.
_LISTING_RECORDS = 0.9  # Mentions are learned if this share of the records lists them.


@dataclass(frozen=True)
class Example:
    """One window of the record with index `record`.

    `entities` holds (first, last, type), counted as in `triples`. A type may be `NO_TYPE`.
    """

    record: int
    window: Window
    token_ids: list[int]
    triples: list[TokenTriple]
    entities: list[tuple[int, int, int]]
    ends_with_period: bool = False


@dataclass(frozen=True)
class Schema:
    """What a run learns, and how it reads text. The training data decides, and the run records it.

    Attributes:
        relations: The relations' names, by index.
        entity_types: The entity types' names, by index.
        finds_mentions: Whether it learns all mentions, and not only those in triples.
        windowing: How texts are cut into windows.
        names: The forms that names have, or None to leave predicted names as they are.
    """

    relations: list[str]
    entity_types: list[str]
    finds_mentions: bool
    windowing: Windowing
    names: NameRules | None


@dataclass(frozen=True)
class ExampleSet:
    """The windows to train on, with each record's tokens."""

    examples: list[Example]
    tokens: list[Tokens]
    schema: Schema


def make_examples(
    records: Sequence[Record],
    tokenizer: Tokenizer,
    recipe: Recipe,
    ledger: Ledger,
    relations: list[str] | None = None,
    schema: Schema | None = None,
) -> ExampleSet:
    """The windows to train on.

    A window without triples teaches that it has none. So it is left out if its record is partial,
    or loses a label here.

    Args:
        records: The labelled texts.
        tokenizer: The backbone's.
        recipe: Gives the windows' length and the rule for placing strings.
        ledger: Takes the labels that are lost or repaired.
        relations: Fixes the relations and their order. It must hold all of the records'.
        schema: That of a run which is resumed. By default it follows from the records.
    """
    keep_markup = schema.windowing.keep_markup if schema else _names_hold_markup(records)
    finds_mentions = schema.finds_mentions if schema else _lists_mentions(records, recipe)
    tokenized = tokenizer.tokenize([record.text for record in records], keep_markup)
    texts = []
    for record, tokens in zip(records, tokenized, strict=True):
        labels = list(place_triples(record, tokens, cast(MentionRule, recipe.mentions), ledger))
        listed = place_mentions(record, tokens, ledger) if finds_mentions else []
        texts.append(_LabelledText(record, tokens, labels, listed))
    if schema is None:
        schema = _schema_for(texts, recipe, relations, finds_mentions, keep_markup)

    examples = []
    left_out = 0
    indices = _Indices(_indices(schema.relations), _indices(schema.entity_types))
    for index, text in enumerate(texts):
        in_windowing = Ledger(ledger.enter)
        windows = _windows(schema.windowing, text, in_windowing)
        has_lost_labels = len(text.labels) < len(set(text.record.triples))
        is_incomplete = text.record.partial or has_lost_labels or in_windowing.count("lost")
        for window, inside in windows.items():
            if is_incomplete and not inside:
                left_out += 1
            else:
                examples.append(_example(index, text, window, inside, indices, tokenizer))
    if left_out:
        logger.info(
            "%d window(s) without triples are not trained on, since their texts are partial.",
            left_out,
        )
    return ExampleSet(examples, tokenized, schema)


@dataclass
class _LabelledText:
    record: Record
    tokens: Tokens
    labels: list[Label]
    listed: list[Mention]  # The record's `entities`.

    def __post_init__(self) -> None:
        self.labels.sort(key=lambda label: label.first)
        self.listed.sort(key=lambda mention: mention.first)


@dataclass(frozen=True)
class _Indices:
    relations: dict[str, int]
    types: dict[str, int]


def _indices(names: list[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(names)}


def _names_hold_markup(records: Sequence[Record]) -> bool:
    names = [entity.text for record in records for entity in record.mentions()]
    hidden = plain_texts(as_strings(names), NUMPY)
    kept = plain_texts(as_strings(names), NUMPY, keep_markup=True)
    return int((hidden != kept).sum()) > _NAMES_WITH_MARKUP * len(names)


def _lists_mentions(records: Sequence[Record], recipe: Recipe) -> bool:
    labelled = [record for record in records if record.triples]
    listing = [record for record in labelled if record.entities and not record.partial]
    return recipe.all_mentions and len(listing) > _LISTING_RECORDS * len(labelled)


def _schema_for(
    texts: list[_LabelledText],
    recipe: Recipe,
    relations: list[str] | None,
    finds_mentions: bool,
    keep_markup: bool,
) -> Schema:
    extents = [(text.tokens, label.first, label.last) for text in texts for label in text.labels]
    windowing = replace(Windowing.for_labels(recipe.max_length, extents), keep_markup=keep_markup)
    named = {triple.relation for text in texts for triple in text.record.triples}
    types = {each.type for text in texts for each in _mentions(text.labels, text.listed)}
    entity_types = sorted(filter(None, types)) if recipe.entity_types else []
    names = NameRules.for_labels(map(_in_characters, texts)) if recipe.tidy_names else None
    return Schema(relations or sorted(named), entity_types, finds_mentions, windowing, names)


def _mentions(labels: Iterable[Label], listed: Iterable[Mention]) -> list[Mention]:
    """The listed mentions, and the triples' entities."""
    mentions = list(listed)
    for label in labels:
        mentions.append(Mention(*label.subject, label.triple.subject.type))
        mentions.append(Mention(*label.object, label.triple.object.type))
    return mentions


def _in_characters(text: _LabelledText) -> tuple[str, set, set]:
    """A text's labels, as `NameRules.for_labels` takes them."""
    characters = text.tokens.characters
    mentions = {characters(first, last) for first, last, _ in _mentions(text.labels, text.listed)}
    facts = {
        (characters(*label.subject), label.triple.relation, characters(*label.object))
        for label in text.labels
    }
    return text.tokens.plain, mentions, facts


def _inside[Item: (Label, Mention)](window: Window, items: list[Item]) -> list[Item]:
    """Those that lie in the window, of items that are sorted by their first token."""
    low = bisect_left(items, window.start, key=lambda item: item.first)
    high = bisect_left(items, window.stop, key=lambda item: item.first)
    return [item for item in items[low:high] if item.last < window.stop]


def _windows(
    windowing: Windowing, text: _LabelledText, ledger: Ledger
) -> dict[Window, list[Label]]:
    """The windows that prediction would read, and one more for each label that they all miss."""
    windows = {window: _inside(window, text.labels) for window in windowing.split(text.tokens)}
    covered = {label for held in windows.values() for label in held}
    for label in text.labels:
        if label in covered:
            continue
        if extra := windowing.around(text.tokens, label.first, label.last):
            windows[extra] = _inside(extra, text.labels)
            covered.update(windows[extra])
        else:
            size = f"{windowing.max_length} tokens (see --max-length)"
            reason = f"the entities do not fit one window of {size}"
            ledger.add("lost", reason, text.record.place, str(label.triple))
    return windows


def _example(
    index: int,
    text: _LabelledText,
    window: Window,
    labels: list[Label],
    indices: _Indices,
    tokenizer: Tokenizer,
) -> Example:
    triples = set()
    for triple, subject, object_ in labels:
        s_first, s_last, o_first, o_last = map(window.position_of, (*subject, *object_))
        relation = indices.relations[triple.relation]
        triples.add(TokenTriple(s_first, s_last, o_first, o_last, relation))
    entities = set()
    for first, last, name in _mentions(labels, _inside(window, text.listed)):
        type_index = indices.types.get(name or "", NO_TYPE)
        entities.add((window.position_of(first), window.position_of(last), type_index))

    tokens = text.tokens
    start, end = tokens.characters(window.stop - 1, window.stop - 1)
    ends_with_period = window.stop - window.start > 1 and tokens.plain[start:end] in (".", "。")
    token_ids = tokenizer.window_ids(tokens, window.start, window.stop)
    return Example(index, window, token_ids, sorted(triples), sorted(entities), ends_with_period)
