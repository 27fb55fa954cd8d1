"""Backbones: finding their files, their tokenizers, and building them in Keras."""
