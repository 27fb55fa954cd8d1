"""Gives each triple its sentence and its page.

Splitting a text takes Python, so DuckDB deals the texts out in files, and a process for each thread
works through them. A text that plainly is one sentence stays in DuckDB.
"""

import json
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

import duckdb

from triplekit.data import fields
from triplekit.files import scratch_folder
from triplekit.graph.copying import Row, insert_files, write_rows
from triplekit.graph.passages import Passages
from triplekit.records import Entity, Span, Triple
from triplekit.text.evidence import REACH
from triplekit.text.mentions import MentionFinder
from triplekit.text.sentences import Piece, split_texts

FILE_BYTES = 2**24  # A few seconds of work, which is worth starting a process for.

# Words with punctuation that ends no sentence, and then at most one mark that does.
_ONE_SENTENCE = r"""[\pL\pN][\pL\pM\pN ,''’"“”()&/%$-]*[\pL\pM\pN.!?]"""

_TABLES = f"""
CREATE MACRO is_at(mention, text) AS (
    mention."end" = mention.start::BIGINT + length(mention.text)
    AND substring(text, mention.start::BIGINT + 1, length(mention.text)) = mention.text
) IS TRUE;

CREATE TABLE texts AS
SELECT rowid AS record, CASE
    WHEN pages IS NULL AND length(text) <= {REACH} AND regexp_full_match(text, '{_ONE_SENTENCE}')
    THEN list_bool_and([is_at(t.subject, text) AND is_at(t.object, text) FOR t IN triples])
    ELSE false END AS is_sentence
FROM records
WHERE text <> '' AND rowid IN (SELECT record FROM kept);

-- The triples of one sentence share it. A place is a triple's page, the position of its sentence
-- in the list, and the four offsets.
CREATE TABLE cut (record BIGINT, sentences VARCHAR[], places UINTEGER[][]);

CREATE VIEW passages AS
SELECT record, number, place[1] AS page, sentence,
       place[3] AS subject_start, place[4] AS subject_end,
       place[5] AS object_start, place[6] AS object_end
FROM (
    SELECT record, generate_subscripts(places, 1) AS number, unnest(places) AS place,
           unnest([sentences[each[2]] FOR each IN places]) AS sentence
    FROM cut
);

CREATE TABLE whole_sentences AS
SELECT record, text FROM records JOIN texts ON record = records.rowid WHERE is_sentence;
"""

_DEAL_OUT = """
COPY (
    SELECT rowid AS record, text, pages,
           [t.subject.text FOR t IN triples] AS subjects,
           [t.object.text FOR t IN triples] AS objects,
           [[t.subject.start, t.subject."end", t.object.start, t.object."end"] FOR t IN triples]
               AS offsets
    FROM records
    WHERE rowid IN (SELECT record FROM texts WHERE NOT is_sentence)
) TO $folder (FORMAT json, FILE_SIZE_BYTES %d)
"""


def find_sentences(database: duckdb.DuckDBPyConnection, processes: int) -> None:
    """Creates two tables, which between them cover the records that have a text and a kept triple.

    whole_sentences: record, text, where the text is the sentence of all its triples
    passages: record, number, page, sentence, and the four offsets inside the sentence

    Args:
        database: Holds `records` and `kept`.
        processes: The most that may run at once.
    """
    database.execute(_TABLES)
    with scratch_folder() as folder:
        database.execute(_DEAL_OUT % FILE_BYTES, {"folder": str(folder / "texts")})
        sources = sorted((folder / "texts").iterdir())
        targets = [folder / source.name for source in sources]
        if len(sources) == 1:
            longest_lines = [_cut_file(sources[0], targets[0])]
        else:
            # Unlike multiprocessing, it does not run the caller's script again in each process.
            import joblib

            jobs = map(joblib.delayed(_cut_file), sources, targets, strict=True)
            longest_lines = joblib.Parallel(min(processes, len(sources)))(jobs)
        insert_files(database, "cut", targets, max(longest_lines))


def _cut_file(source: Path, target: Path) -> int:
    with source.open("rb") as lines:
        records = [json.loads(line) for line in lines]
    split = split_texts([record["text"] for record in records])
    longest_line = write_rows(map(_cut_record, records, split, strict=True), target)
    source.unlink()
    return longest_line


def _cut_record(record: Row, sentences: list[Piece]) -> Row:
    text = record["text"]
    pages = fields.pages(record, text)
    passages = Passages(text, sentences)
    positions: dict[str, int] = {}
    places: list[tuple[int | None, ...]] = []
    for spans in _find_spans(record):
        if spans is None:
            places.append(())
            continue
        page = bisect_right(pages, min(spans)[0]) if pages else None
        passage = passages.between(*spans)
        position = positions.setdefault(passage.sentence, len(positions) + 1)
        places.append((page, position, *passage[1:]))
    return {"record": record["record"], "sentences": list(positions), "places": places}


def _find_spans(record: Row) -> Iterator[tuple[Span, Span] | None]:
    """The spans of each triple's subject and object, or None if one is not in the text."""
    text = record["text"]
    finder = MentionFinder(text, [*record["subjects"], *record["objects"]])
    triples = zip(record["subjects"], record["objects"], record["offsets"], strict=True)
    for subject, object_, (subject_start, subject_end, object_start, object_end) in triples:
        subject_span = (subject_start, subject_end)
        object_span = (object_start, object_end)
        if _selects(text, subject_span, subject) and _selects(text, object_span, object_):
            yield subject_span, object_span
            continue
        subject_entity = _nearest(finder, subject, subject_start)
        object_entity = _nearest(finder, object_, object_start)
        found = finder.locate(Triple(subject_entity, "", object_entity))
        yield None if found is None else (found.subject.span, found.object.span)


def _selects(text: str, span: Span, name: str) -> bool:
    start, end = span
    return start is not None and end == start + len(name) and text.startswith(name, start)


def _nearest(finder: MentionFinder, name: str, start: int | None) -> Entity:
    """Where offsets are missing or have shifted, the name counts, as it does in training."""
    places = finder.places(name)
    if start is None or not places:
        return Entity(name)
    after = bisect_right(places, (start, start))
    nearby = places[max(after - 1, 0) : after + 1]
    return Entity(name, *min(nearby, key=lambda span: abs(span[0] - start)))
