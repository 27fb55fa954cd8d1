"""Prediction over whole corpora: in chunks, resumable, and on Ray."""
