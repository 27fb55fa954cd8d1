"""Places the boxes of the still picture, so that linked ones are near and none overlap."""

import networkx as nx
import numpy as np

GAP = 26  # Between boxes: room for an arrow.
ROW_WIDTH = 760  # Unconnected parts are set in rows, like words.


def place_boxes(sizes: np.ndarray, links: list[tuple[int, int]]) -> np.ndarray:
    """Returns each box's centre, [N, 2]. The same input gives the same output.

    Args:
        sizes: [N, 2], each box's width and height.
        links: The pairs of boxes, by index, that are joined. Only a box with a link is placed.
    """
    graph = nx.Graph(links)
    centres = np.zeros_like(sizes)
    left = top = bottom = 0.0
    row_width = ROW_WIDTH
    for part in sorted(map(sorted, nx.connected_components(graph)), key=len, reverse=True):
        points = _separate(_spread(graph.subgraph(part), part, sizes[part]), sizes[part])
        points -= (points - sizes[part] / 2).min(axis=0)
        width, height = (points + sizes[part] / 2).max(axis=0) + GAP
        row_width = max(row_width, width)
        if left + width > row_width:
            left = 0.0
            top = bottom
        centres[part] = points + (left + GAP, top + GAP)
        left += width + GAP
        bottom = max(bottom, top + height + GAP)
    return centres


def _spread(graph: nx.Graph, part: list[int], sizes: np.ndarray) -> np.ndarray:
    # Springs alone leave chains tangled, so they start from classical scaling of the path lengths.
    squares = nx.floyd_warshall_numpy(graph, part) ** 2
    _, axes = np.linalg.eigh(
        squares.mean(axis=0) + squares.mean(axis=1, keepdims=True) - squares - squares.mean()
    )
    start = axes[:, [-1, -2]] + np.random.default_rng(0).normal(0, 0.01, (len(part), 2))
    places = nx.spring_layout(
        graph, pos=dict(zip(part, start, strict=True)), iterations=100, seed=0
    )
    link_length = np.median(
        [np.linalg.norm(places[one] - places[other]) for one, other in graph.edges]
    )
    points = np.array([places[box] for box in part]) / link_length
    # The first box at top left.
    return points * np.where(points[0] > 0, -1, 1) * (sizes.mean(axis=0) + (GAP, 2 * GAP))


def _separate(points: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Pushes overlapping boxes apart.

    It widens the whole a little each round, so that a crowd always clears.
    """
    needed = (sizes[:, None] + sizes[None]) / 2 + GAP
    # Boxes on one spot have no way out.
    points = points + np.random.default_rng(0).normal(0, 0.1, points.shape)
    while True:
        offsets = points[:, None] - points[None]
        overlap = 1 - (np.abs(offsets) / needed).max(axis=-1)
        np.fill_diagonal(overlap, 0)
        if overlap.max() <= 0:
            return points
        directions = offsets / (np.linalg.norm(offsets, axis=-1, keepdims=True) + 1e-9)
        points = points * 1.01 + (directions * overlap.clip(0)[..., None]).sum(axis=1) * GAP
