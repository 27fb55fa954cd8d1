"""DocRED: a document's "sents", clusters of mentions in "vertexSet", and "labels" between them."""

from collections.abc import Iterator
from itertools import accumulate, product

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats.base import JsonFormat, TokenText
from triplekit.data.formats.wikidata import PROPERTY_NAMES
from triplekit.data.labels import UNKNOWN_ENTITY, Label
from triplekit.data.spans import Mention
from triplekit.records import Span
from triplekit.text.mentions import closest_pair


def _labels(item: Json) -> Iterator[Label | Mention]:
    clusters: dict[int | None, list[Mention]] = dict(_clusters(item))
    for cluster in clusters.values():
        yield from cluster
    for label in fields.objects(item, "labels"):
        heads = clusters.get(fields.offset(label, "h")) or [UNKNOWN_ENTITY]
        tails = clusters.get(fields.offset(label, "t")) or [UNKNOWN_ENTITY]
        relation = fields.name(label, "r")
        subject, object_ = _closest(heads, tails)
        yield Label(subject, PROPERTY_NAMES.get(relation, relation), object_)


def _clusters(item: Json) -> Iterator[tuple[int, list[Mention]]]:
    tokens = TokenText.of_sentences(item, "sents")
    lengths = [len(sentence) for sentence in fields.lists(item, "sents")]
    starts = [0, *accumulate(lengths)]

    def mention(vertex: Json, id: int) -> Mention:
        sentence = fields.offset(vertex, "sent_id")
        first, stop = fields.span(vertex, "pos")
        if sentence is None or first is None or stop is None:
            raise fields.wrong("vertexSet", 'mentions with a "sent_id" and a "pos"', vertex)
        if not (0 <= sentence < len(lengths) and 0 <= first < stop <= lengths[sentence]):
            name = fields.optional_name(vertex, "name")
            return Mention(name, problem="an entity's token range lies outside its sentence")
        start = starts[sentence]
        return tokens.mention(start + first, start + stop, fields.optional_name(vertex, "type"), id)

    for id, cluster in enumerate(fields.lists(item, "vertexSet")):
        yield id, [mention(vertex, id) for vertex in fields.as_objects(cluster, "vertexSet")]


def _closest(heads: list[Mention], tails: list[Mention]) -> tuple[Mention, Mention]:
    """A label names two clusters, and a triple needs two mentions."""
    subjects = _by_span(heads)
    objects = _by_span(tails)
    if pair := closest_pair(product(subjects, objects)):
        return subjects[pair[0]], objects[pair[1]]
    return next(iter(subjects.values()), heads[0]), next(iter(objects.values()), tails[0])


def _by_span(mentions: list[Mention]) -> dict[Span, Mention]:
    return {
        (mention.start, mention.end): mention
        for mention in mentions
        if mention.start is not None and mention.end is not None
    }


FORMAT = JsonFormat(
    "DocRED",
    lambda item: "sents" in item and "vertexSet" in item,
    _labels,
    text=lambda item: TokenText.of_sentences(item, "sents").text,
    id=lambda item: fields.raw_id(item, "title"),
    is_tokenized=lambda item: True,
    is_partial=lambda item: "labels" not in item or fields.is_partial(item),
)
