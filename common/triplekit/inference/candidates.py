"""What a network finds in windows, gathered as the triples and mentions of whole texts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from triplekit.inference.batching import Arrays
from triplekit.inference.results import Triples
from triplekit.records import Entity, Span, Triple
from triplekit.run_config import RunConfig
from triplekit.text.operations import NUMPY, as_strings
from triplekit.text.tokenizer import Tokens
from triplekit.text.windows import Window


class OwnedWindow(NamedTuple):
    text: int  # The index of its text.
    window: Window


# A text's index, a name's start and end in it, and the index of its type.
type _Name = tuple[int, Span, int]


class Candidates:
    """The triples and mentions of some texts, as they come in.

    Args:
        texts: The tokens of each text.
        config: The run's configuration.
    """

    def __init__(self, texts: Sequence[Tokens], config: RunConfig) -> None:
        self._texts = texts
        self._config = config
        self._triples: list[tuple[_Name, int, _Name, float]] = []
        self._mentions: list[_Name] = []

    def add(self, windows: Sequence[OwnedWindow], found: Arrays) -> None:
        """Takes what the runner found in one batch of windows."""
        chances = self._config.calibration.chance(found["score"].astype(float))
        columns = [found[key].tolist() for key in ("window", "spans", "relation", "types")]
        for member, spans, relation, types, chance in zip(*columns, chances.tolist(), strict=True):
            text, window = windows[member]
            if places := window.characters(self._texts[text], spans):
                subject = (text, places[0], types[0])
                object_ = (text, places[1], types[1])
                self._triples.append((subject, relation, object_, chance))
        if not self._config.finds_mentions:
            return
        columns = [found[f"mention_{key}"].tolist() for key in ("window", "spans", "types")]
        for member, spans, type_index in zip(*columns, strict=True):
            text, window = windows[member]
            if places := window.characters(self._texts[text], spans):
                self._mentions.append((text, places[0], type_index))

    def results(self, score_digits: int) -> list[Triples]:
        """Each text's triples and mentions, in reading order.

        Args:
            score_digits: The decimals that a score is rounded to.
        """
        entities = self._entities()
        triples: list[dict[tuple, Triple]] = [{} for _ in self._texts]
        # Two candidates can end as one triple. The likeliest comes last, and stays.
        for subject, index, object_, chance in sorted(self._triples, key=lambda each: each[-1]):
            if subject in entities and object_ in entities:
                relation = self._config.relations[index]
                score = round(chance, score_digits)
                triple = Triple(entities[subject], relation, entities[object_], score)
                triples[subject[0]][triple.subject.span, triple.object.span, relation] = triple
        tagged: list[list[Entity]] = [[] for _ in self._texts]
        for name in self._mentions:
            if name in entities:
                tagged[name[0]].append(entities[name])

        results = []
        for tokens, by_place, own_tagged in zip(self._texts, triples, tagged, strict=True):
            ordered = [by_place[key] for key in sorted(by_place)]
            results.append(Triples(ordered, tokens.text, self._all_mentions(ordered, own_tagged)))
        return results

    def _entities(self) -> dict[_Name, Entity]:
        """Each name as an entity, tidied. One of which nothing is left has no entry."""
        related = [name for each in self._triples for name in (each[0], each[2])]
        names = list(dict.fromkeys([*related, *self._mentions]))
        text, start, end = np.array([(name[0], *name[1]) for name in names], int).reshape(-1, 3).T
        if rules := self._config.names:
            plain = as_strings(tokens.plain for tokens in self._texts)
            start, end = rules.tidy(plain, text, start, end, NUMPY)
        types = self._config.entity_types
        entities = {}
        for name, low, high in zip(names, start.tolist(), end.tolist(), strict=True):
            if low < high:
                index, _, type_index = name
                type_name = types[type_index] if types else None
                entities[name] = Entity(self._texts[index].text[low:high], low, high, type_name)
        return entities

    def _all_mentions(self, triples: list[Triple], tagged: list[Entity]) -> list[Entity]:
        """The triples' entities, and the tagged mentions that do not contradict them."""
        related = {
            each.span: each for triple in triples for each in (triple.subject, triple.object)
        }
        rules = self._config.names
        if tagged and rules and not rules.nested_mentions:
            taken = {offset for span in related for offset in range(*span)}
            tagged = [each for each in tagged if taken.isdisjoint(range(*each.span))]
        mentions = {each.span: each for each in tagged} | related
        return [mentions[span] for span in sorted(mentions)]
