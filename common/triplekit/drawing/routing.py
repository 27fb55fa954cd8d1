"""Leads a line of the still picture around the boxes in its way."""

import networkx as nx
import numpy as np

from triplekit.drawing.layout import GAP

# Boxes are `GAP` apart, so there is a way between any two with these margins.
_CLEARANCE = GAP / 4
_TURNING_ROOM = GAP / 3
_CORNERS = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])


def route(centres: np.ndarray, sizes: np.ndarray, start: int, end: int) -> np.ndarray:
    """The points, [P, 2], of the shortest line between two boxes that passes behind no other.

    Args:
        centres: [N, 2], from `place_boxes`.
        sizes: [N, 2], each box's width and height.
        start: The index of the box at whose centre the line starts.
        end: Likewise, where it ends.
    """
    ends = centres[[start, end]]
    others = np.delete(centres, [start, end], axis=0)
    reaches = np.delete(sizes, [start, end], axis=0) / 2
    # Few boxes matter to one line, so it avoids only those that an earlier try has met.
    avoided = np.zeros(len(others), dtype=bool)
    line = ends
    while (met := _meets(line[:-1], line[1:], others, reaches).any(axis=0)).any():
        avoided |= met
        line = _shortest_way(ends, others[avoided], reaches[avoided])
    return line


def _shortest_way(ends: np.ndarray, centres: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    corners = centres[:, None] + _CORNERS * (reaches[:, None] + _TURNING_ROOM)
    points = np.concatenate([ends, corners.reshape(-1, 2)])
    firsts, seconds = np.triu_indices(len(points), 1)
    is_free = ~_meets(points[firsts], points[seconds], centres, reaches).any(axis=1)
    lengths = np.linalg.norm(points[firsts] - points[seconds], axis=1)
    steps = nx.Graph()
    steps.add_weighted_edges_from(
        zip(firsts[is_free], seconds[is_free], lengths[is_free], strict=True)
    )
    return points[nx.shortest_path(steps, 0, 1, weight="weight")]


def _meets(
    starts: np.ndarray, ends: np.ndarray, centres: np.ndarray, reaches: np.ndarray
) -> np.ndarray:
    """[S, N]: whether each segment comes within `_CLEARANCE` of each box.

    They are apart if they are so along x, along y, or across the segment.
    """
    reach_x, reach_y = (reaches + _CLEARANCE).T  # [N]
    half_x, half_y = ((ends - starts) / 2).T[..., None]  # [S, 1]
    middle_x, middle_y = ((ends + starts) / 2).T[..., None]
    offset_x = middle_x - centres[:, 0]  # [S, N]
    offset_y = middle_y - centres[:, 1]
    offset_across = offset_x * half_y - offset_y * half_x
    return (
        (abs(offset_x) <= abs(half_x) + reach_x)
        & (abs(offset_y) <= abs(half_y) + reach_y)
        & (abs(offset_across) <= reach_x * abs(half_y) + reach_y * abs(half_x))
    )
