"""A list of relations: rel2id.json as CasRel and TDEER keep it, or a JSON list or object."""

import json
from pathlib import Path

from triplekit.errors import InputError


def read_relation_list(path: str) -> list[str]:
    """The names, in the order of their ids."""
    try:
        value = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error
    match value:
        case [dict(), dict() as ids] | (dict() as ids) if ids and all(
            isinstance(id, int) for id in ids.values()
        ):
            return sorted(ids, key=lambda name: ids[name])
        case [_, *_] if all(isinstance(name, str) for name in value):
            return list(dict.fromkeys(value))
    raise InputError(
        f"{path} does not list relations. "
        'Give [id2rel, rel2id], {"name": id, ...} or ["name", ...].'
    )
