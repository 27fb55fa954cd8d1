"""Scoring predicted triples against labels."""
