"""Merges predictions into nodes and edges, and writes them for graph databases and for the eye."""
