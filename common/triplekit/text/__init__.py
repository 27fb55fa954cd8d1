"""Tokens, sentences, windows and the places of entities in them."""
