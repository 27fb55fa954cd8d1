"""The papers' figures, for any run. They need the `figures` extra."""
