"""The documented name of the notebook view, which lives in `drawing/`."""

from triplekit.drawing.view import render

__all__ = ["render"]
