"""Times `triplekit graph` on generated predictions, with its peak memory. Needs Linux.

python benchmarks/graph_merge.py FOLDER [--triples N] [--sentences N] [--formats neo4j rdf]
"""

import argparse
import json
import math
import os
import random
import sys
import tempfile
from pathlib import Path

from processes import run_measured

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "common")]

from triplekit.files import atomic_path  # noqa: E402

RUN = Path(__file__).parents[1] / "run.py"

FIRST_WORDS = ["Ann", "José", "Port", "Łukasz", "North", "Mary", "Bank of"]
TYPES = ["PER", "LOC", "ORG"]
LETTERS = str.maketrans("0123456789", "ghiklmnors")
ENDING = (
    " were named in a report that came out late last week, according to people who had seen it."
)


def zipf(size: float) -> int:
    return int(size ** random.random())


def draw_name(rank: int) -> tuple[str, str]:
    """A name and its type. One mention in 20 is in capitals."""
    last_word = f"{rank * 2654435761 % 2**32:08x}".translate(LETTERS)
    name = f"{FIRST_WORDS[rank % 7]} K{last_word}"
    if random.random() < 0.05:
        name = name.upper()
    return name, TYPES[rank % 3]


def draw_record(number: int, sentences: int) -> dict:
    """Each sentence has three triples among four names, which follow Zipf's law over 5 million.

    Every third record opens with the same fact, so that one edge has much of the evidence. A later
    sentence ends on the last word of a name in the first, as a surname would be used.
    """
    text = ""
    entities = []
    triples = []
    for sentence in range(sentences):
        names = [draw_name(zipf(5e6)) for _ in range(4)]
        relations = [zipf(25) for _ in range(3)]
        if sentence:
            earlier = entities[sentence % 4]
            names[3] = (earlier["text"].split()[-1], earlier["type"])
            text += " "
        elif number % 3 == 0:
            names[:2] = [draw_name(1), draw_name(2)]
            relations[0] = 1
        for name, type_ in names:
            start = len(text)
            entities.append({"text": name, "start": start, "end": start + len(name), "type": type_})
            text += f"{name} and "
        text = text.removesuffix(" and ") + ENDING
        a, b, c, d = entities[-4:]
        for subject, relation, object_ in zip((a, c, c), relations, (b, b, d), strict=True):
            triples.append(
                {
                    "subject": subject,
                    "relation": f"/people/person/relation_{relation}",
                    "object": object_,
                    "score": round(0.5 + random.random() / 2, 4),
                }
            )
    return {"id": f"article-{number}", "text": text, "entities": entities, "triples": triples}


def generate(path: Path, triples: int, sentences: int) -> None:
    random.seed(0)
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8") as file:
        for number in range(math.ceil(triples / (3 * sentences))):
            print(json.dumps(draw_record(number, sentences), ensure_ascii=False), file=file)


def measure(predictions: Path, graph_format: str, memory: str | None) -> str:
    with tempfile.TemporaryDirectory(dir=predictions.parent) as folder:
        command = [
            sys.executable,
            str(RUN),
            "graph",
            str(predictions),
            f"--out={folder}/g",
            "--format",
            graph_format,
        ]
        command += ["--memory", memory] if memory else []
        load = os.getloadavg()[0]
        wall, usage = run_measured(*command)
        size = sum(path.stat().st_size for path in Path(folder).rglob("*"))
    return (
        f"{graph_format}: wall {wall:.0f} s, CPU {usage.ru_utime + usage.ru_stime:.0f} s, "
        f"peak memory {usage.ru_maxrss * 1024 / 1e9:.2f} GB, "
        f"output {size / 1e9:.2f} GB, load before {load:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="keeps the generated predictions for the next run"
    )
    parser.add_argument("--triples", type=int, default=10_000_000)
    parser.add_argument("--sentences", type=int, default=1, help="in each record")
    parser.add_argument("--formats", nargs="*", default=["neo4j"])
    parser.add_argument("--memory", metavar="GB", help="passed on to the command")
    arguments = parser.parse_args()
    predictions = arguments.folder / f"predictions-{arguments.triples}-{arguments.sentences}.jsonl"
    if not predictions.exists():
        generate(predictions, arguments.triples, arguments.sentences)
    print(
        f"{predictions}: {predictions.stat().st_size / 1e9:.2f} GB; {os.cpu_count()} cores",
        flush=True,
    )
    for graph_format in arguments.formats:
        print(measure(predictions, graph_format, arguments.memory), flush=True)


if __name__ == "__main__":
    main()
