"""The SavedModel: text in, triples out, with none of this project installed."""
