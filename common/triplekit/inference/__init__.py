"""Running a trained network on text."""

from triplekit.errors import InputError

AUTO = "auto"
PRECISIONS = ("float32", "bfloat16", "int8")


def checked_threshold(threshold: float) -> float:
    if not 0 < threshold <= 1:
        raise InputError(f"The threshold must be above 0 and at most 1, not {threshold}.")
    return threshold
