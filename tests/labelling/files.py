"""Writing the inputs of `label`, and reading its outputs."""

import json
from pathlib import Path


def write_texts(*texts):
    lines = [json.dumps({"id": number, "text": text}) + "\n" for number, text in enumerate(texts)]
    Path("texts.jsonl").write_text("".join(lines))


def read_lines(path="labels.jsonl"):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def triples_of(record):
    """A JSON record's triples as strings, after checking their offsets."""
    found = []
    for triple in record["triples"]:
        for entity in (triple["subject"], triple["object"]):
            assert record["text"][entity["start"] : entity["end"]] == entity["text"]
        found.append((triple["subject"]["text"], triple["relation"], triple["object"]["text"]))
    return found
