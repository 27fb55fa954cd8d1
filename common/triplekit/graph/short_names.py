"""The rules by which a name may be shortened later in a document.

A rule only says what a name could be called. `linking` decides from the document whether it is.
Rules are regular expressions, so that DuckDB applies each once to a name, however often it occurs.
They see a name's `standard` spelling, which has no leading "the" and no periods.
"""

from dataclasses import asdict, dataclass

import duckdb


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


# What a type stands for. Any other type is "other", and no type is "unknown".
_KINDS = {
    "person": _any_of("pers? persons? peop people human 人物 人名"),
    "organisation": _any_of("org organi[sz]ations? company corporation team 机构 企业 组织"),
    "place": _any_of("loc location gpe place country city state region fac facility 地点 地名"),
    "value": _any_of("date time num number money percent cardinal ordinal quantity 日期"),
}

_CAPITALISED = r"(?:[dl]'|[ae]l-)?\p{Lu}[^\s\d,]*"
_PARTICLE = _any_of("van von der den de del della di da do dos du la le ter ten bin ibn al el af")
_GENERATION = _any_of("Jr Sr II III IV")
_MALE_TITLE = _any_of("mr sir herr")
_FEMALE_TITLE = _any_of("mrs ms miss dame frau")
_TITLE = f"(?:{_MALE_TITLE}|{_FEMALE_TITLE}|{_any_of('dr prof professor')})"
# These start the names of firms and places too.
_OFFICE = _any_of(
    r"president senator sen governor gov mayor judge justice minister prime\sminister chancellor "
    "general gen colonel col captain capt lieutenant lt sergeant sgt reverend rev rep"
)
_LEGAL_FORM = _any_of(
    "Inc Incorporated Corp Corporation Co Company Ltd Limited LLC LLP PLC Plc plc Pty Pvt "
    "GmbH AG SE SA SpA NV BV AB AS ASA A/S Oy Oyj"
)
# Without a type, only these words tell "New Mexico" and "Air France" from a person's name.
_STARTS_NO_PERSON = _any_of(
    "New North South East West Northern Southern Eastern Western Central Upper Lower Great Greater "
    "Little Old Middle Latin United San Santa Saint St Los Las Lake Mount Fort Port Cape Air Radio "
    "Team Miss Hotel Bank Royal Real Inter National American British French Dutch Spanish FC AC AS"
)
_ENDS_NO_PERSON = _any_of(
    "City County State States Island Islands River Street Airport University College School Party "
    "Council Court Church Army Group Bank Company Museum Stadium League War Act Award"
)


@dataclass(frozen=True, slots=True)
class Rule:
    """One way to shorten a name.

    Args:
        name: What the short form is.
        kinds: The kinds of entity that are shortened so.
        pattern: Matches the whole of a name that can be shortened.
        short: The short form, from the pattern's groups.
        unless: Matches in a name that the rule must leave alone.
        follows: The short form counts only if the document gives the long one first.
    """

    name: str
    kinds: tuple[str, ...]
    pattern: str
    short: str = r"\1"
    unless: str = ""
    follows: bool = False


_PERSON = ("person",)
_ORGANISATION = ("organisation",)
_PLACE = ("place",)
_OTHER = ("other",)
_UNKNOWN = ("unknown",)
_NO_PERSON = rf"^(?:{_STARTS_NO_PERSON}|[A-Z]{{2,}}) .*[a-z]| (?:{_ENDS_NO_PERSON}|{_LEGAL_FORM})$"
_WORD = r"[^\s\d]+"

RULES = [
    Rule("surname", _PERSON, rf"[^,]+? ({_CAPITALISED})(?:,? {_GENERATION})?", unless=" of "),
    Rule("surname", _PERSON, rf".+? ((?:(?i:{_PARTICLE}) )+{_CAPITALISED})"),
    Rule("surname", _PERSON, rf"({_CAPITALISED}), [^,]+", unless=f" {_GENERATION}$"),
    Rule("first name", _PERSON, rf"({_CAPITALISED}) .+", follows=True),
    Rule(
        "first two names",
        _PERSON,
        rf"(\S+ {_CAPITALISED}) .+",
        unless=f" {_GENERATION}$",
        follows=True,
    ),
    Rule("first of two surnames", _PERSON, rf".+ ({_CAPITALISED}) \S+", follows=True),
    Rule("last two names", _PERSON, r".+ (\S+ \S+)", follows=True),
    Rule("no middle name", _PERSON + _UNKNOWN, r"(\S+) \p{Lu} (\S+)", r"\1 \2", follows=True),
    Rule("no middle name", _PERSON, r"(\S+) .+ (\S+)", r"\1 \2", follows=True),
    Rule("middle initial", _PERSON, r"(\S+ \p{Lu})\S+ (\S+)", r"\1 \2"),
    Rule("first initial", _PERSON, r"(\p{Lu})\S+ (?:.+ )?(\S+)", r"\1 \2"),
    Rule("two initials", _PERSON, r"(\p{Lu})\S+ (\p{Lu})\S* (\S+)", r"\1 \2 \3"),
    Rule(
        "last word",
        _UNKNOWN,
        rf"{_CAPITALISED} (?:{_CAPITALISED} )?((?:{_PARTICLE} )*{_CAPITALISED})",
        unless=_NO_PERSON,
        follows=True,
    ),
    Rule("short form", _PLACE + _UNKNOWN, "(United States|United Kingdom) of .+"),
    Rule("short form", _PLACE + _UNKNOWN, "United States", "USA"),
    Rule("no legal form", _ORGANISATION + _OTHER + _UNKNOWN, rf"(.+?)(?:(?: &|,)? {_LEGAL_FORM})+"),
    Rule(
        "first word",
        _ORGANISATION,
        rf"({_CAPITALISED})(?: {_WORD})+",
        unless=r"^\p{Lu}+ ",
        follows=True,
    ),
    Rule("first words", _ORGANISATION, rf"(\S+ {_CAPITALISED})(?: {_WORD})+", follows=True),
    Rule("last word", _OTHER, rf".+ ({_CAPITALISED})", unless=",| of | for ", follows=True),
]

_WORDS = rf"""
CREATE MACRO kind_of(type) AS CASE
    WHEN type = '' THEN 'unknown'
    {" ".join(f"WHEN regexp_full_match(lower(type), '{v}') THEN '{k}'" for k, v in _KINDS.items())}
    ELSE 'other' END;
CREATE MACRO without_title(standard, kind) AS CASE kind
    WHEN 'person' THEN regexp_replace(standard, '^(?i)(?:(?:{_TITLE}|{_OFFICE}) )+|''s$', '')
    WHEN 'unknown' THEN regexp_replace(standard, '^(?i)(?:{_TITLE} )+|^an? |''s$', '')
    ELSE regexp_replace(standard, '^an? |''s$', '') END;
CREATE MACRO sex_of(standard) AS CASE
    WHEN regexp_matches(standard, '^(?i){_MALE_TITLE} ') THEN 'male'
    WHEN regexp_matches(standard, '^(?i){_FEMALE_TITLE} ') THEN 'female' END;
CREATE MACRO office_of(standard) AS
    nullif(left(regexp_extract(lower(standard), '^{_OFFICE} '), 3), '');
CREATE MACRO compact(text) AS
    fold_case(text).strip_accents().replace_all('[-'', ]', '');

-- "Bank of America Corp" may be BAC, BOAC, BA or BOA.
CREATE MACRO initials(text) AS replace_all(text, '([^\s-])[^\s-]*[\s-]*', '\1');
CREATE MACRO acronyms(text) AS [
    [letters, replace_all(letters, '[^\p{{Lu}}\d]', '')]
    FOR letters IN [initials(text), initials(regexp_replace(text, '(?:,? {_LEGAL_FORM})+$', ''))]
].flatten().list_distinct();

CREATE TABLE bare_names AS
WITH kinded AS (
    SELECT DISTINCT name, key, type, standard FROM spellings
), stripped AS (
    SELECT *, without_title(standard, kind) AS bare,
           kind IN ('person', 'unknown') AND NOT contains(bare, ' ') AND contains(standard, ' ')
               AS is_titled_surname
    FROM kinded JOIN (SELECT type, kind_of(type) AS kind FROM names GROUP BY type) USING (type)
    WHERE kind <> 'value'
)
SELECT name, type, kind, bare, compact(bare) AS form, is_titled_surname,
       if(bare = standard, NULL, sex_of(standard)) AS sex,
       if(bare = standard, NULL, office_of(standard)) AS office,
       -- A name only points at a fuller one. A title adds to a surname, but not to a whole name.
       (strlen(bare), is_titled_surname, -strlen(key), -name) AS fullness
FROM stripped;

CREATE TABLE short_forms (long BIGINT, type VARCHAR, form VARCHAR, rule VARCHAR, follows BOOLEAN);
"""

_APPLY_RULE = """
INSERT INTO short_forms
SELECT name, type, compact(regexp_replace(bare, '^(?:' || $pattern || ')$', $short)),
       $name, $follows
FROM bare_names
WHERE list_contains($kinds, kind) AND regexp_full_match(bare, $pattern)
    AND ($unless = '' OR NOT regexp_matches(bare, $unless))
"""

_PAIRS = r"""
CREATE TABLE acronyms AS
SELECT DISTINCT name, type, form FROM bare_names
WHERE length(bare) <= 12 AND regexp_full_match(bare, '\p{Lu}\S*\p{Lu}\d*');

CREATE TABLE short_names AS
WITH acronym_forms AS (
    SELECT name AS long, type, compact(unnest(acronyms(bare))) AS form
    FROM bare_names WHERE regexp_matches(bare, '[\s-]')
), pairs AS (
    SELECT name AS short, long, rule, follows FROM short_forms JOIN bare_names USING (type, form)
    UNION
    SELECT name, long, 'acronym', false
    FROM acronym_forms JOIN acronyms USING (type, form)
    UNION
    SELECT short.name, long.name, 'same letters', false
    FROM bare_names AS short JOIN bare_names AS long USING (type, form)
    WHERE short.name <> long.name AND NOT regexp_matches(form, '\d')  -- 3-5 is not 35.
), measured AS (
    SELECT name, max(fullness) AS fullness, max(sex) AS sex, max(office) AS office
    FROM bare_names GROUP BY name
)
SELECT pairs.*, s.sex
FROM pairs JOIN measured AS s ON s.name = short JOIN measured AS l ON l.name = long
WHERE s.fullness < l.fullness AND (s.sex <> l.sex OR s.office <> l.office) IS NOT TRUE;

CREATE TABLE surnames AS
SELECT short AS name FROM short_names WHERE rule = 'surname'
UNION SELECT name FROM bare_names
WHERE is_titled_surname AND (kind = 'person' OR sex IS NOT NULL);
"""


def find_short_names(database: duckdb.DuckDBPyConnection) -> None:
    """Creates these tables from `spellings`.

    short_names: short and long (two names, of which the first could stand for the second), rule,
        follows, sex (what a title of the short name says, if anything)
    acronyms: name, type, form (its letters), for each that looks like one
    surnames: name, for each that is known to be only a person's surname
    """
    database.execute(_WORDS)
    rows = database.execute("SELECT DISTINCT kind FROM bare_names").fetchall()
    kinds = {kind for (kind,) in rows}
    for rule in RULES:
        if kinds.intersection(rule.kinds):
            database.execute(_APPLY_RULE, asdict(rule))
    database.execute(_PAIRS)
