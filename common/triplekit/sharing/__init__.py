"""Passing a model on: its card, a copy that is fit to publish, and fetching one from the hub."""
