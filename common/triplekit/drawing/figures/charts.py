"""Drawing a token table, and a map of relations."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from triplekit.errors import InputError

if TYPE_CHECKING:
    from triplekit.modeling.network import TokenTable


@contextmanager
def _figure(out: Path, width: float, height: float) -> Iterator[Figure]:
    # A dollar sign in a text must not start a formula.
    # An SVG keeps its text, so a viewer finds fonts for any script.
    with matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none"}):
        figure = Figure((width, height), dpi=110, layout="constrained")
        yield figure
        figure.savefig(out)


def draw_table(out: Path, tokens: Sequence[str], table: TokenTable, threshold: float) -> None:
    """A cell's colour is its highest value.

    With several kinds of cell, those that reach `threshold` are named.
    """
    is_tagged = len(table.cells) > 1
    size = len(tokens)
    side = 2 + size * (0.42 if is_tagged else 0.24)
    with _figure(out, side + 1, side + 0.3 * len(table.margin)) as figure:
        heights = [size, len(table.margin)] if table.margin else [size]
        panels = figure.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False)[
            :, 0
        ]
        values = np.stack(list(table.cells.values()))  # [kinds, L, L]
        image = panels[0].imshow(
            values.max(0), "Blues", aspect="auto", vmin=0, vmax=1 if is_tagged else None
        )
        figure.colorbar(
            image,
            ax=panels,
            shrink=0.6,
            label="probability" if is_tagged else next(iter(table.cells)),
        )
        panels[0].set(title=table.title, ylabel=table.rows)
        panels[0].set_yticks(range(size), tokens)
        if is_tagged:
            _name_cells(panels[0], list(table.cells), values, threshold)
        if table.margin:
            panels[1].imshow(
                np.stack(list(table.margin.values())), "Oranges", aspect="auto", vmin=0, vmax=1
            )
            panels[1].set_yticks(range(len(table.margin)), list(table.margin))
        panels[-1].set_xticks(range(size), tokens, rotation=90)
        panels[-1].set_xlabel(table.columns)


def _name_cells(axes: Axes, names: list[str], values: np.ndarray, threshold: float) -> None:
    edges = np.arange(values.shape[1] - 1) + 0.5
    axes.hlines(edges, -0.5, edges[-1] + 1, "0.9", linewidth=0.5)
    axes.vlines(edges, -0.5, edges[-1] + 1, "0.9", linewidth=0.5)
    for row, column in np.argwhere(values.max(0) >= threshold):
        cell = values[:, row, column]
        label = "\n".join(
            name for name, value in zip(names, cell, strict=True) if value >= threshold
        )
        axes.text(
            column,
            row,
            label,
            ha="center",
            va="center",
            size=7,
            color="white" if cell.max() > 0.6 else "black",
        )


def draw_relations(out: Path, relations: Sequence[str], vectors: np.ndarray) -> None:
    """t-SNE by cosine distance.

    Relations named as paths, like /people/person/children, are coloured by their root.
    """
    if len(relations) < 3:
        raise InputError(f"A map needs at least 3 relations, and the run has {len(relations)}.")
    perplexity = min(30.0, (len(relations) - 1) / 4)
    points = TSNE(perplexity=max(1.0, perplexity), metric="cosine", random_state=0).fit_transform(
        vectors
    )
    roots = np.array([name.split("/")[1] if name.startswith("/") else "" for name in relations])
    side = max(7, 1.3 * len(relations) ** 0.5)
    with _figure(out, 1.4 * side, side) as figure:
        axes = figure.subplots()
        for root in sorted(set(roots)):
            axes.scatter(*points[roots == root].T, label=root or None)
        for name, root, point in zip(relations, roots, points, strict=True):
            axes.annotate(
                name.removeprefix(f"/{root}/"), point, (5, -3), textcoords="offset points", size=8
            )
        if any(roots):
            figure.legend(loc="outside right upper")
        axes.margins(x=0.2)
        axes.set(title="t-SNE of the relations' vectors", xticks=[], yticks=[])
