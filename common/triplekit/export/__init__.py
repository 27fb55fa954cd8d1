"""Writes a run in a form that other programs serve: text in, triples out.

`triplekit.export(run, out, ...)` calls `saving.export`.
"""

from triplekit.callable_package import make_callable

make_callable(__name__, "saving:export")
