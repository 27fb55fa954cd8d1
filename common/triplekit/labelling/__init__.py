"""Making training data from texts that have no labels."""
