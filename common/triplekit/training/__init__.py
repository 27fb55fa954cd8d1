"""Training: batches, the optimizer, callbacks and the job that joins them."""
