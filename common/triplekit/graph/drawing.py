"""The documented name of the still picture, which lives in `drawing/`."""

from triplekit.drawing.picture import draw_graph

__all__ = ["draw_graph"]
