"""Merges predictions into nodes and edges, and writes them for graph databases and for the eye.

`triplekit.graph(predictions, out, ...)` calls `building.build_graph`.
"""

from triplekit.callable_package import make_callable

make_callable(__name__, "building:build_graph")
