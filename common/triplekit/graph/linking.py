"""Decides which thing each mention names.

A name has a home, which is the thing that it names in any document. In one record, a mention may
be moved from there: to the home of a fuller name, or to a thing that only its document has.
"""

import duckdb

from triplekit.graph.definitions import find_definitions
from triplekit.graph.short_names import find_short_names

_NO_LINKS = """
CREATE TABLE moves (record BIGINT, name BIGINT, id VARCHAR, target BIGINT, scope VARCHAR);
CREATE TABLE carried (name BIGINT, target BIGINT);
"""

# Mentions with the same id take the fullest of their names. Where two ids would take the same
# name, they are namesakes, and each is a thing of its own.
_BY_ID = r"""
CREATE TABLE by_id AS
WITH identified AS (
    SELECT DISTINCT record, id, mentions.name, spelling FROM mentions WHERE id <> ''
), fullest AS (
    SELECT record, id, arg_max(name, (
        NOT regexp_matches(standard, '^\p{Ll}'),  -- "The company" names nothing elsewhere.
        length(without_title(standard, 'person')), -length(key), -name
    )) AS target
    FROM identified JOIN spellings USING (spelling, name)
    GROUP BY record, id
), told_apart AS (
    SELECT *, if(count(*) OVER (PARTITION BY record, target) > 1, id, NULL) AS namesake FROM fullest
)
SELECT DISTINCT record, name, id, target, namesake
FROM identified JOIN told_apart USING (record, id);

-- A mention without an id goes with the others of its name, if they agree.
INSERT INTO by_id
SELECT record, name, '', min(target), min(namesake) FROM by_id GROUP BY ALL HAVING count(*) = 1;
"""

_BY_RULE = """
CREATE TABLE present AS
SELECT record, name, min(start) AS first, max(start) AS last FROM mentions
WHERE name IN (SELECT short FROM short_names UNION ALL SELECT long FROM short_names)
GROUP BY record, name;

CREATE TABLE candidates AS
WITH from_long AS MATERIALIZED (
    -- A name has few short forms, whereas a surname may be short for thousands of names.
    SELECT record, first AS long_first, short_names.* FROM present JOIN short_names ON name = long
), shortened AS (
    SELECT present.record, short, long, rule, sex
    FROM from_long JOIN present ON present.record = from_long.record AND name = short
    WHERE (follows AND first < long_first) IS NOT TRUE
    -- A name that the text gives only after the last "Holm" counts if there is no earlier one.
    QUALIFY (last < long_first) IS NOT TRUE
        OR bool_and(last < long_first) OVER (PARTITION BY present.record, short)
), stated_aliases AS (
    FROM defined ANTI JOIN (SELECT record, long AS short, short AS long FROM shortened)
        USING (record, short, long)
), together AS (
    -- What the text says comes before what a rule supposes.
    SELECT *, 'defined' AS rule, NULL AS sex FROM stated_aliases
    UNION ALL FROM shortened ANTI JOIN stated_aliases USING (record, short)
), related AS (
    SELECT record, subject_name AS short, object_name AS long FROM stated
    UNION ALL SELECT record, object_name, subject_name FROM stated
)
SELECT record, short, long, rule FROM together
ANTI JOIN (SELECT record, name AS short FROM by_id) USING (record, short)
-- "Ford founded Ford Motor" is about two things.
ANTI JOIN related USING (record, short, long)
WHERE short NOT IN (SELECT name FROM user_named)
-- "Mr Holm" and "Mrs Holm" are not both "Kim Holm".
QUALIFY sex IS NULL
    OR min(sex) OVER (PARTITION BY record, long) = max(sex) OVER (PARTITION BY record, long);

-- A short name is linked if every chain of fuller names ends at the same one.
CREATE TABLE by_rule AS
WITH RECURSIVE reached AS (
    SELECT DISTINCT record, short, long FROM candidates
    UNION
    SELECT reached.record, reached.short, candidates.long
    FROM reached JOIN candidates
        ON candidates.record = reached.record AND candidates.short = reached.long
)
SELECT record, short AS name, min(long) AS target
FROM reached ANTI JOIN (SELECT record, short AS long FROM candidates) USING (record, long)
GROUP BY record, short
HAVING count(*) = 1;

-- Otherwise one document that gives a firm's legal form would split the firm from itself.
INSERT INTO carried
SELECT short, min(long) FROM candidates JOIN names ON name = short
WHERE rule = 'no legal form' AND (type <> '' OR contains(key, ' '))
GROUP BY short
HAVING min(long) = max(long);
"""

# No key holds a line break, so a scope cannot make one name into another.
_MOVES = """
INSERT INTO moves
WITH linked AS (
    FROM by_id
    UNION ALL
    SELECT by_rule.record, by_rule.name, '', coalesce(by_id.target, by_rule.target), namesake
    FROM by_rule LEFT JOIN by_id
        ON by_id.record = by_rule.record AND by_id.name = by_rule.target AND by_id.id = ''
), local_names AS (
    FROM surnames EXCEPT SELECT name FROM user_named
), unlinked AS (
    SELECT DISTINCT record, name, '' AS id, name AS target, NULL AS namesake
    FROM mentions SEMI JOIN local_names USING (name) ANTI JOIN linked USING (record, name, id)
)
SELECT record, name, id, target, CASE
    WHEN namesake IS NOT NULL THEN chr(10) || document || chr(10) || namesake
    WHEN target IN (FROM local_names) THEN chr(10) || document
    ELSE '' END
FROM (FROM linked UNION ALL FROM unlinked)
JOIN (SELECT rowid AS record, document FROM records) USING (record);
"""

_THINGS = """
CREATE VIEW homes AS
SELECT names.name, coalesce(user_named.key, target.key) AS key,
       coalesce(user_named.type, target.type) AS type
FROM names
LEFT JOIN carried USING (name)
JOIN names AS target ON target.name = coalesce(carried.target, names.name)
LEFT JOIN user_named ON user_named.name = target.name;

CREATE TABLE places AS
SELECT dense_rank() OVER (ORDER BY key || scope, type) AS thing, *
FROM (
    SELECT name AS target, '' AS scope FROM names UNION SELECT target, scope FROM moves
) JOIN homes ON name = target;

CREATE TABLE things AS SELECT DISTINCT thing, key, scope, type FROM places;
CREATE TABLE usual_things AS SELECT name, thing FROM places WHERE scope = '';
CREATE TABLE moved_things AS
SELECT record, moves.name, id, thing FROM moves JOIN places USING (target, scope);

CREATE VIEW named AS
SELECT mentions.*, coalesce(moved.thing, usual.thing) AS thing
FROM mentions
JOIN usual_things AS usual USING (name)
LEFT JOIN moved_things AS moved USING (record, name, id);

CREATE TABLE usage AS SELECT thing, spelling, count(*) AS count FROM named GROUP BY ALL;

CREATE TABLE facts AS
SELECT coalesce(moved_s.thing, s.thing) AS source, relation,
       coalesce(moved_o.thing, o.thing) AS target,
       document, subject_start, subject_end, object_start, object_end, score, stated.record, number
FROM stated
JOIN usual_things AS s ON s.name = subject_name
JOIN usual_things AS o ON o.name = object_name
LEFT JOIN moved_things AS moved_s
    ON moved_s.record = stated.record AND moved_s.name = subject_name AND moved_s.id = subject_id
LEFT JOIN moved_things AS moved_o
    ON moved_o.record = stated.record AND moved_o.name = object_name AND moved_o.id = object_id;
"""


def link_mentions(database: duckdb.DuckDBPyConnection, *, merge: bool) -> None:
    """Creates these tables.

    things: thing (its rank), key, scope (empty unless only one document has it), type
    named: `mentions`, with the thing that each names
    usage: thing, spelling, count
    facts: `stated`, between the things source and target

    Args:
        database: Holds what `number_spellings` and `apply_aliases` made.
        merge: Whether ids and short names count. The user's aliases always do.
    """
    database.execute(_NO_LINKS)
    if merge:
        find_short_names(database)
        find_definitions(database)
        database.execute(_BY_ID + _BY_RULE + _MOVES)
    database.execute(_THINGS)
