"""Finds where a text itself says that two names are the same thing.

"the Association of Southeast Asian Nations (ASEAN)" and "Lenor, also known as Downy," do.
"""

import duckdb

_MAX_GAP = 80  # Characters between the two mentions.
_MAX_REACH = 300  # And to the end of the second.
_LOOK_AHEAD = 6

_MARKS = r"""[\s,;:()"“”]*"""
_ADVERBS = (
    "(?:(?:or|and|but|also|often|sometimes|commonly|popularly|better|best|simply|formerly|"
    r"previously|originally|later|now|locally|informally|officially)\s+)*"
)
_NAMING = (
    r"(?:(?:known|referred\s+to|styli[sz]ed|abbreviated|shortened)(?:\s+(?:simply|locally))?"
    r"\s+(?:as|to)|abbreviated|called|renamed|nicknamed|titled|spelled|spelt|short\s+for|"
    r"a\.?k\.?a\.?|alias|hereinafter|hereafter|or\s+simply|née)"
)
_ARTICLE = rf"(?:the\s)?{_MARKS}"
# "Ida called Per" names nobody, so the words must stand in an aside.
_ASIDE = rf"{_MARKS}[,;(]{_MARKS}"
_EARLIER_ASIDE = r"""(?:["”\s]*\([^()]*\))?"""
_CALLED = rf"{_EARLIER_ASIDE}{_ASIDE}{_ADVERBS}{_NAMING}{_MARKS}{_ARTICLE}"
_LANGUAGE = r"(?:[A-Z][a-z]+(?:ish|an|ese|ic|ch)|Greek|Hebrew|Hindi|Latin|Sanskrit|Thai|Urdu)"
# These need types that agree: "Ida Holm (born Bergen)".
_ONCE_CALLED = (
    rf"{_EARLIER_ASIDE}{_ASIDE}(?:formerly|previously|born){_MARKS}{_ARTICLE}"
    rf"|{_MARKS}\({_MARKS}(?:\w+\s)?{_LANGUAGE}\s?:{_MARKS}"
    rf"|{_MARKS}\(\s*(?:or|now|then|also)\s{_MARKS}{_ARTICLE}"
)
_BRACKET = r"""["”\s]*[(（]\s*(?:the\s+)?["“]?\s*"""
# These need names that look alike, too: "Tartu (South Estonian: Tarto)", "Kusha or Kusa is".
_IN_BRACKETS = rf"""["”\s]*\((?:[^()]*[,;:/])?{_MARKS}{_ARTICLE}"""
_OR = rf"{_EARLIER_ASIDE}{_MARKS}or\s{_MARKS}{_ARTICLE}"
_ALIKE = 0.8  # Jaro-Winkler similarity.
# "Leeds, known as Yorkshire's capital" goes on after the second name.
_ENDED = r"""^\s*(?:[,;./()）"”]|(?:or|and|is|was)\b|$)"""
_ANY_CUE = "|".join([_BRACKET, _CALLED, _ONCE_CALLED, _IN_BRACKETS, _OR])
_LATIN = "[A-Za-z]"

_DEFINED = f"""
-- The name starts with the first letter, and has the others in order. That says little about a
-- short name or a person's: "Calgary (CA)", "Sara Appel (SAP)".
CREATE MACRO has_letters(key, type, letters) AS
    length(split(key, ' ')) >= if(type = '', 3, 2) AND kind_of(type) <> 'person'
    AND regexp_matches(
        compact(key),
        '^' || array_to_string([regexp_escape(each) FOR each IN split(letters, '')], '.*'));

-- `substring` takes time in proportion to its offset, so a long text is cut into blocks first.
CREATE TABLE blocks AS
WITH sized AS (
    SELECT rowid AS record, text, length(text) AS characters,
           (32 * sqrt(characters))::BIGINT + 1 AS size
    FROM records WHERE regexp_matches(text, '[(（]|{_CALLED}|{_ONCE_CALLED}|\\sor\\s')
)
SELECT record, size, first, substring(text, first + 1, size + {_MAX_REACH + _LOOK_AHEAD}) AS block
FROM (SELECT *, unnest(range(0, characters, size)) AS first FROM sized);

CREATE TABLE defined AS
WITH placed AS (
    SELECT DISTINCT record, size, name, start::BIGINT AS start, "end"::BIGINT AS stop
    FROM mentions JOIN (SELECT record, size FROM blocks WHERE first = 0) USING (record)
    WHERE start < "end"
), adjacent AS (
    -- A language or an acronym may be a mention between the two.
    SELECT *, lead((name, start, stop), 1) OVER later AS next,
              lead((name, start, stop), 2) OVER later AS next_but_one,
              row_number() OVER later = 1 AS opens
    FROM placed
    WINDOW later AS (PARTITION BY record ORDER BY start, stop, name)
), near AS (
    SELECT record, opens, name AS one, stop, stop // size * size AS first,
           second[1] AS other, second[2] - stop AS gap, second[3] - stop AS reach
    FROM (SELECT *, unnest([next, next_but_one]) AS second FROM adjacent)
    WHERE gap BETWEEN 1 AND {_MAX_GAP} AND reach <= {_MAX_REACH} AND one <> other
), cued AS MATERIALIZED (
    SELECT record, opens, one, other, substring(block, stop - first + 1, gap) AS words
    FROM near JOIN blocks USING (record, first)
    WHERE CASE WHEN regexp_full_match(words, '{_ANY_CUE}') THEN
        regexp_matches(substring(block, stop - first + reach + 1, {_LOOK_AHEAD}), '{_ENDED}') END
), judged AS (
    SELECT record, one, other, first.type = second.type AS agree, kind_of(first.type) AS kind,
           regexp_matches(first.key, '{_LATIN}') <> regexp_matches(second.key, '{_LATIN}')
               AS is_translation,
           b.form IS NULL AND has_letters(second.key, second.type, a.form) AS is_spelled_out,
           a.form IS NULL AND has_letters(first.key, first.type, b.form) AS is_abbreviated,
           jaro_winkler_similarity(compact(first.key), compact(second.key)) >= {_ALIKE}
               AND b.form IS NULL AND NOT starts_with(first.key, second.key || ' ') AS look_alike,
           opens, words
    FROM cued
    JOIN names AS first ON first.name = one
    JOIN names AS second ON second.name = other
    LEFT JOIN acronyms AS a ON a.name = one
    LEFT JOIN acronyms AS b ON b.name = other
)
-- The name that the text uses first is the usual one, unless it is an acronym.
SELECT DISTINCT record, if(is_spelled_out, one, other) AS short,
       if(is_spelled_out, other, one) AS long
FROM judged
WHERE kind <> 'value' AND CASE
    WHEN (is_abbreviated OR is_spelled_out) AND NOT regexp_full_match(words, '{_OR}') THEN true
    WHEN NOT agree THEN false
    WHEN regexp_full_match(words, '{_CALLED}') THEN true
    WHEN kind = 'unknown' THEN false
    WHEN regexp_full_match(words, '{_ONCE_CALLED}') THEN true
    -- Brackets alone also hold a town's country, a player's club or a firm's owner.
    WHEN regexp_full_match(words, '{_BRACKET}') THEN is_translation OR look_alike OR kind = 'other'
    WHEN regexp_full_match(words, '{_IN_BRACKETS}') THEN is_translation OR look_alike
    -- Only the name that opens a text is introduced so. Later, "Niger or Nigeria" is a choice.
    ELSE opens AND look_alike END;
"""


def find_definitions(database: duckdb.DuckDBPyConnection) -> None:
    """Creates the table `defined`: a record, and two names in it, short and long.

    Args:
        database: Holds what `find_short_names` made.
    """
    database.execute(_DEFINED)
