"""Using a trained network."""

PRECISIONS = ("float32", "int8")
