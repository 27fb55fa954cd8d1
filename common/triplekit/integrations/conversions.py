"""Records as a pandas DataFrame and as a networkx graph."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from triplekit.data.flat import COLUMNS, flat_rows
from triplekit.files import scratch_folder
from triplekit.integrations.extras import needing_extra
from triplekit.records import Record

if TYPE_CHECKING:
    import networkx
    import pandas

# With these, a column's type does not depend on whether it has gaps or rows.
_DTYPES = {str: "str", float: "float64", int: "Int64"}


def to_pandas(records: Sequence[Record], ids: Sequence[Any]) -> pandas.DataFrame:
    """One row for each triple.

    Args:
        records: The texts and their triples.
        ids: One for each record. They keep their type, so that they join with the user's table.
    """
    with needing_extra("pandas"):
        import pandas

    row_ids = [id for record, id in zip(records, ids, strict=True) for _ in record.triples]
    rows = [row | {"id": id} for row, id in zip(flat_rows(records), row_ids, strict=True)]
    dtypes = {name: _DTYPES[kind] for name, kind in COLUMNS.items() if name != "id"}
    return pandas.DataFrame(rows, columns=list(COLUMNS)).astype(dtypes)


def to_networkx(records: Sequence[Record], **options: Any) -> networkx.MultiDiGraph:
    """The graph that `triplekit.graph` writes, with names for nodes and relations for keys.

    Args:
        records: The texts and their triples.
        **options: Those of `triplekit.graph`.
    """
    import networkx

    from triplekit.graph.building import build_graph

    graph = networkx.MultiDiGraph()
    if not any(record.triples for record in records):
        return graph
    with scratch_folder() as folder:
        with (folder / "results.jsonl").open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(record.to_json()) + "\n" for record in records)
        build_graph(folder / "results.jsonl", folder / "graph.graphml", **options)
        numbered = networkx.read_graphml(folder / "graph.graphml", force_multigraph=True)

    nodes = {number: _decoded(attributes) for number, attributes in numbered.nodes.items()}
    names = _distinct_names(nodes)
    graph.add_nodes_from((names[number], attributes) for number, attributes in nodes.items())
    for source, target, attributes in numbered.edges(data=True):
        attributes = _decoded(attributes)
        graph.add_edge(names[source], names[target], attributes["relation"], **attributes)
    return graph


def _decoded(attributes: dict[str, Any]) -> dict[str, Any]:
    """GraphML holds lists as JSON, and also texts with characters that XML forbids."""
    decoded = dict(attributes)
    for name in attributes:
        if name in ("aliases", "evidence") or name.endswith("_json"):
            decoded[name.removesuffix("_json")] = json.loads(decoded.pop(name))
    return decoded


def _distinct_names(nodes: dict[str, dict[str, Any]]) -> dict[str, str]:
    """Things that share a name, such as a person and a city, get their node's number after it."""
    counts = Counter(attributes["name"] for attributes in nodes.values())
    names = {}
    for number, attributes in nodes.items():
        names[number] = attributes["name"]
        if counts[attributes["name"]] > 1:
            names[number] += f" ({number})"
    return names
