"""The HTTP server. Only `limits` and `batching` work without the `serve` extra."""
