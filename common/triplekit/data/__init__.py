"""Reading and writing data files. Nothing here imports a deep-learning framework."""
