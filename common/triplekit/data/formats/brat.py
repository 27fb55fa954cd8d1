"""brat standoff: NAME.txt holds a document and NAME.ann its annotations, one a line."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, permutations
from pathlib import Path

from triplekit.data.labels import UNKNOWN_ENTITY, Label, build_record, register
from triplekit.data.sources import UnreadableFile, open_lines
from triplekit.data.spans import Mention
from triplekit.ledger import Ledger
from triplekit.records import Record

SUFFIX = ".ann"

_ENTITY = re.compile(r"(T\S*)\s+(\S+) (\d{1,18} \d{1,18}(?:;\d{1,18} \d{1,18})*)(?:\s(.*))?")
_RELATION = re.compile(r"R\S*\s+(\S+) (\S+):(\S+) (\S+):(\S+)(?:\t.*)?")
_EQUIVALENCE = re.compile(r"\*\s+(\S+)((?: \S+){2,})")
_EVENT = re.compile(r"(E\S*)\s+(\S+):(\S+)((?: \S+:\S+)*)")
_NO_TRIPLE = re.compile(r"[AMN#]\S*\s.*|")  # Attributes, normalisations, notes and blank lines.
_EVENT_PROBLEM = "a brat event is not a relation between two entities"


def text_path(annotations: Path) -> Path:
    return annotations.with_suffix(".txt")


def read(path: Path, id: str, ledger: Ledger) -> Record:
    if not text_path(path).is_file():
        raise UnreadableFile(
            str(path), f"brat annotations need their text beside them, in {text_path(path).name}"
        )
    with open_lines(text_path(path), may_be_empty=True) as lines:
        text = lines.document()
    with open_lines(path, may_be_empty=True) as lines:
        annotations = [line.strip() for line in re.split(r"\r\n?|\n", lines.document())]

    mentions: dict[str | None, Mention] = {}
    for line in annotations:  # A relation may come before its entities.
        if match := _ENTITY.fullmatch(line):
            register(mentions, match[1], _mention(match, text))
        elif match := _EVENT.fullmatch(line):
            mentions[match[1]] = Mention(match[2], problem=_EVENT_PROBLEM)
    labels = [
        replace(label, place=lines.place(number))
        for number, line in enumerate(annotations, 1)
        for label in _labels(line, mentions, lines.place(number))
    ]
    return build_record(text, labels, id, str(path), ledger)


def _mention(match: re.Match[str], text: str) -> Mention:
    fragments = sorted([int(edge) for edge in fragment.split()] for fragment in match[3].split(";"))
    # brat also splits a span at each line break, and that span is still one piece of text.
    if any(
        right[0] - left[1] > 1 and text[left[1] : right[0]].strip()
        for left, right in pairwise(fragments)
    ):
        return Mention(match[4], problem="an entity is discontinuous")
    return Mention(match[4], fragments[0][0], fragments[-1][1], match[2])


def _labels(line: str, mentions: dict[str | None, Mention], place: str) -> Iterator[Label]:
    def link(subject: str, relation: str, object_: str) -> Label:
        return Label(
            mentions.get(subject, UNKNOWN_ENTITY), relation, mentions.get(object_, UNKNOWN_ENTITY)
        )

    if match := _RELATION.fullmatch(line):
        is_reversed = (match[2], match[4]) == ("Arg2", "Arg1")
        yield (
            link(match[5], match[1], match[3])
            if is_reversed
            else link(match[3], match[1], match[5])
        )
    elif match := _EQUIVALENCE.fullmatch(
        line
    ):  # Symmetric and transitive: it holds for every ordered pair.
        yield from (
            link(subject, match[1], object_)
            for subject, object_ in permutations(match[2].split(), 2)
        )
    elif match := _EVENT.fullmatch(line):
        for argument in match[4].split():
            role, _, target = argument.rpartition(":")
            yield link(match[1], role, target)
    elif not _ENTITY.fullmatch(line) and not _NO_TRIPLE.fullmatch(line):
        raise UnreadableFile(
            place, f"this is not a line of brat standoff: {line[:80]!r}. Mend or remove it"
        )
