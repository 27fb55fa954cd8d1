"""Checking a language model's triples against the text and the schema."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from triplekit.labelling.names import NameMatcher, closest, longest
from triplekit.records import Span

_MALFORMED = "it lacks a subject, a relation or an object"
_UNKNOWN_RELATION = "the relation is not in the schema"
_UNKNOWN_NAME = "a name is not in the text"
_ONE_MENTION = "the subject is the object"


@dataclass(frozen=True)
class Answer:
    """What is kept of the reply about one piece of text. It holds none of the model's names.

    Args:
        triples: The subject's start and end, the object's, and the relation. They count from the
            start of the piece.
        dropped: The reason for each triple that was left out.
        problem: Why the piece has no labels at all.
    """

    triples: list[tuple[int, int, int, int, str]] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    problem: str | None = None


def read_answer(content: str, piece: str, relations: Collection[str]) -> Answer:
    """Gives each triple of a reply its place, or counts it as dropped.

    Args:
        content: The reply.
        piece: The text that it is about.
        relations: Those of the schema.
    """
    listed = _listed_triples(content)
    if listed is None:
        return Answer(problem="the reply is not the JSON that was asked for")

    dropped = []
    stated: dict[tuple[str, str, str], None] = {}
    for triple in listed:
        match triple:
            case {"subject": str(subject), "relation": str(relation), "object": str(object_)}:
                stated[subject.strip(), relation.strip(), object_.strip()] = None
            case _:
                dropped.append(_MALFORMED)

    places = _places(piece, {name for subject, _, object_ in stated for name in (subject, object_)})
    triples = set()
    for subject, relation, object_ in stated:
        if relation not in relations:
            dropped.append(_UNKNOWN_RELATION)
        elif subject not in places or object_ not in places:
            dropped.append(_UNKNOWN_NAME)
        elif places[subject] == places[object_]:
            dropped.append(_ONE_MENTION)
        else:
            nested = (places[subject][0], places[object_][0])
            subject_span, object_span = closest(places[subject], places[object_]) or nested
            triples.add((*subject_span, *object_span, relation))
    return Answer(sorted(triples), dropped)


def _listed_triples(content: str) -> list[object] | None:
    # A server that ignores the response format leaves the model free to add a code fence.
    bare = content.strip().removeprefix("```json").strip("`")
    try:
        reply = json.loads(bare)
    except ValueError, RecursionError:
        return None
    match reply:
        case {"triples": list(triples)}:
            return triples
    return None


def _places(piece: str, names: set[str]) -> dict[str, list[Span]]:
    """Each name's mentions. Those inside a longer name count only if it has none of its own."""
    matcher = NameMatcher()
    for name in names:
        matcher.add(name, name)
    matches = list(matcher.find_all(piece))
    places: dict[str, list[Span]] = {}
    for candidates in (matches, longest(matches)):
        found = defaultdict(list)
        for match in candidates:
            for name in match.names:
                found[name].append(match.span)
        places |= found
    return places
