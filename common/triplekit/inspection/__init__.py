"""Describing labelled data before training on it. No framework is imported."""
