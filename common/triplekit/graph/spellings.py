"""Finds which spellings are the same name, wherever they occur."""

import duckdb

_FULL_WIDTH = "".join(map(chr, range(0xFF01, 0xFF5F)))
_ASCII = "".join(map(chr, range(0x21, 0x7F))).replace("'", "''")

_TIDY = r"""
CREATE MACRO replace_all(text, pattern, replacement) AS
    regexp_replace(text, pattern, replacement, 'g');
CREATE MACRO tidy(text) AS trim(replace_all(nfc_normalize(text), '[\s\v\x{85}\p{Z}]+', ' '), ' ');
CREATE MACRO fold_case(text) AS if(getvariable('keep_case'), text, lower(text));
"""

# `standard` keeps capitals, commas and hyphens, which the rules for short names go by.
_MERGED = rf"""
CREATE MACRO without_variants(text) AS if(
    regexp_matches(text, '[ﬀ-ﬄ！-～]'),
    text.translate('{_FULL_WIDTH}', '{_ASCII}').replace('ﬀ', 'ff').replace('ﬁ', 'fi')
        .replace('ﬂ', 'fl').replace('ﬃ', 'ffi').replace('ﬄ', 'ffl'),
    text);
CREATE MACRO plain_characters(text) AS if(
    strlen(text) = length(text),
    text,
    without_variants(text)
        .replace_all('\x{{AD}}\s*|\p{{Cf}}', '')  -- Soft hyphens, and other invisible marks.
        .replace_all('[‘’ʼ´]', '''')
        .replace_all('[\p{{Pd}}−]', '-')
        .replace_all('([\p{{Han}}\p{{Hiragana}}\p{{Katakana}}])\s+', '\1'));
CREATE MACRO plain_punctuation(text) AS if(
    regexp_matches(text, '[-.,''"“”„«»]'),
    text.replace_all(' ?["“”„«»] ?', ' ').trim(' ')
        .replace_all('(\pL) ?\.', '\1')
        .replace_all(' ,', ',')
        .replace_all(' ''s\b', '''s')
        .replace_all('([\pL\pN]) ?- ?(\pL)', '\1-\2'),
    text);
CREATE MACRO standard(text) AS coalesce(
    nullif(text.plain_characters().tidy().plain_punctuation().regexp_replace('^(?i)the ', ''), ''),
    tidy(text));
CREATE MACRO key_of(standard) AS
    fold_case(standard).replace(', ', ' ').replace(' & ', ' and ')
        .replace_all('([^\s\d])-([^\s-])', '\1 \2');
"""
_UNMERGED = """
CREATE MACRO standard(text) AS tidy(text);
CREATE MACRO key_of(standard) AS fold_case(standard);
"""

_TABLES = """
-- A type or an id that is missing becomes the empty string, so that joins match it.
CREATE VIEW statements AS
SELECT record, document, number, unnest(triple) FROM (
    SELECT rowid AS record, document, unnest(triples) AS triple,
           generate_subscripts(triples, 1) AS number
    FROM records
);

CREATE VIEW loose AS
SELECT record, entity.text, coalesce(entity.type, '') AS type, coalesce(entity.id, '') AS id,
       entity.start, entity."end"
FROM (SELECT rowid AS record, unnest(entities) AS entity FROM records WHERE length(triples) > 0);

CREATE TABLE spellings AS
WITH written AS (
    SELECT DISTINCT text, coalesce(type, '') AS type FROM (
        SELECT unnest([subject.text, object.text]), unnest([subject.type, object.type])
        FROM statements
        UNION ALL SELECT text, type FROM loose
    ) AS _(text, type)
), standardised AS (
    SELECT *, standard(text) AS standard FROM written
), keyed AS (
    SELECT *, key_of(standard) AS key FROM standardised
)
SELECT row_number() OVER ranked AS spelling, dense_rank() OVER ranked AS name, *
FROM keyed
WINDOW ranked AS (ORDER BY key, type);

CREATE TABLE names AS SELECT DISTINCT name, key, type FROM spellings;

CREATE TABLE stated AS
SELECT record, number, document, relation, score,
       s.spelling AS subject_spelling, s.name AS subject_name,
       coalesce(subject.id, '') AS subject_id,
       subject.start AS subject_start, subject."end" AS subject_end,
       o.spelling AS object_spelling, o.name AS object_name,
       coalesce(object.id, '') AS object_id,
       object.start AS object_start, object."end" AS object_end
FROM statements
JOIN spellings AS s ON s.text = subject.text AND s.type = coalesce(subject.type, '')
JOIN spellings AS o ON o.text = object.text AND o.type = coalesce(object.type, '');

CREATE TABLE listed AS
SELECT record, spelling, name, id, start, "end" FROM loose JOIN spellings USING (text, type);

CREATE VIEW mentions AS
FROM listed
UNION ALL SELECT record, subject_spelling, subject_name, subject_id, subject_start, subject_end
FROM stated
UNION ALL SELECT record, object_spelling, object_name, object_id, object_start, object_end
FROM stated;
"""


def define_spellings(database: duckdb.DuckDBPyConnection, *, merge: bool, keep_case: bool) -> None:
    """Creates the macros. `key_of(standard(text))` is equal for the spellings of one name.

    Args:
        database: Where to create them.
        merge: Whether spellings may differ in more than case, white space and composition.
        keep_case: Whether spellings that differ in case are different names.
    """
    macros = _MERGED if merge else _UNMERGED
    database.execute(f"SET VARIABLE keep_case = {keep_case}; {_TIDY} {macros}")


def number_spellings(database: duckdb.DuckDBPyConnection) -> None:
    """Creates these tables from `records`, so that later steps work on numbers.

    spellings: spelling (its number), name, text, type, standard (the text, cleaned), key
    names: name (its number), key, type. Spellings with the same key and type are one name.
    stated: a row for each triple, with its record and its number there
    mentions: record, spelling, name, id, start, end, of each subject, object and listed entity
    """
    database.execute(_TABLES)
