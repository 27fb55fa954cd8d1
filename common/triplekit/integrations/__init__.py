"""Other libraries' forms of texts and triples: tables in memory, and graph pipelines."""
