"""brat standoff: NAME.txt holds a document and NAME.ann its annotations, one a line."""

import re
from collections.abc import Iterator
from itertools import pairwise, permutations
from pathlib import Path

from triplekit.data.labels import Label, MentionsById, RawRecord
from triplekit.data.sources import UnreadableFile, open_source
from triplekit.data.spans import Mention
from triplekit.ledger import Entry
from triplekit.stores import Location

SUFFIX = ".ann"

_ENTITY = re.compile(r"(T\S*)\s+(\S+) (\d{1,18} \d{1,18}(?:;\d{1,18} \d{1,18})*)(?:\s(.*))?", re.S)
_RELATION = re.compile(r"R\S*\s+(\S+) (\S+):(\S+) (\S+):(\S+)(?:\t.*)?")
_EQUIVALENCE = re.compile(r"\*\s+(\S+)((?: \S+){2,})")
_EVENT = re.compile(r"(E\S*)\s+(\S+):(\S+)((?: \S+:\S+)*)")
_NO_LABEL = re.compile(r"([AMN]\d+|#\S*)\s.*|[AMN]\S*\t.*|")  # Attributes, notes and the like.
_LINE_END = re.compile(r"\r\n?|\n")
_EVENT_PROBLEM = "a brat event is not a relation between two entities"


def is_annotations(path: Location) -> bool:
    return path.suffix.lower() == SUFFIX


def text_path(annotations: Path) -> Path:
    return annotations.with_suffix(".txt")


def read(path: Path, id: str) -> RawRecord:
    """The document with these annotations. A line that cannot be parsed is counted."""
    if not text_path(path).is_file():
        reason = f"brat annotations need their text beside them, in {text_path(path).name}"
        raise UnreadableFile(str(path), reason)
    with open_source(text_path(path), may_be_empty=True) as source:
        text = source.document()
    with open_source(path, may_be_empty=True) as source:
        lines = dict(_whole_lines(source.document(), text))

    mentions = MentionsById()
    for line in lines.values():  # A relation may come before its entities.
        if match := _ENTITY.fullmatch(line):
            mentions.add(match[1], _mention(match, text))
        elif match := _EVENT.fullmatch(line):
            mentions.add(match[1], Mention(match[2], problem=_EVENT_PROBLEM), is_entity=False)
    labels = []
    unread = []
    for number, line in lines.items():
        place = source.place(number)
        links = _links(line)
        if links is None:
            unread.append(_unread(line, place))
        for subject, relation, object_ in links or []:
            labels.append(Label(mentions[subject], relation, mentions[object_], place=place))
    return RawRecord(text, str(path), id, labels, mentions.listed, unread)


def _whole_lines(annotations: str, text: str) -> Iterator[tuple[int, str]]:
    """Each line with its number. Some scripts leave the line breaks in an entity's quote."""
    lines = [line.strip() for line in _LINE_END.split(annotations)]
    index = 0
    while index < len(lines):
        count = 1
        if match := _ENTITY.fullmatch(lines[index]):
            fragments = _fragments(match)
            selected = _LINE_END.split(text[fragments[0][0] : fragments[-1][1]])
            quoted = [match[4], *lines[index + 1 : index + len(selected)]]
            if quoted == [line.strip() for line in selected]:
                count = len(selected)
        yield index + 1, "\n".join(lines[index : index + count])
        index += count


def _fragments(match: re.Match[str]) -> list[list[int]]:
    return sorted([int(edge) for edge in fragment.split()] for fragment in match[3].split(";"))


def _mention(match: re.Match[str], text: str) -> Mention:
    fragments = _fragments(match)
    # brat also splits a span at each line break, and that span is still one piece of text.
    for (_, end), (start, _) in pairwise(fragments):
        if start - end > 1 and text[end:start].strip():
            return Mention(match[4], problem="an entity is discontinuous")
    return Mention(match[4], fragments[0][0], fragments[-1][1], match[2])


def _links(line: str) -> list[tuple[str, str, str]] | None:
    """The line's (subject's id, relation, object's id), or None if it is not standoff."""
    if match := _RELATION.fullmatch(line):
        if (match[2], match[4]) == ("Arg2", "Arg1"):
            return [(match[5], match[1], match[3])]
        return [(match[3], match[1], match[5])]
    if match := _EQUIVALENCE.fullmatch(line):  # It is symmetric and transitive.
        pairs = permutations(match[2].split(), 2)
        return [(subject, match[1], object_) for subject, object_ in pairs]
    if match := _EVENT.fullmatch(line):
        arguments = [argument.rpartition(":") for argument in match[4].split()]
        return [(match[1], role, target) for role, _, target in arguments]
    if _ENTITY.fullmatch(line) or _NO_LABEL.fullmatch(line):
        return []
    return None


def _unread(line: str, place: str) -> Entry:
    reason = "a line is not brat standoff"
    shown = repr(line[:80])
    if re.match(r"[RE]\d|\*\s", line):
        return Entry("lost", reason, place, shown, "triple")
    if re.match(r"T\d", line):
        return Entry("lost", reason, place, shown, "entity")
    return Entry("skipped", reason, place, shown, "text")
