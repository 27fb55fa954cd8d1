"""Times `triplekit graph` on generated predictions, with its peak memory. Needs Linux.

python benchmarks/graph_merge.py FOLDER [--triples 10000000] [--formats neo4j rdf] [--memory GB]
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

from processes import run_measured

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "common")]

from triplekit.files import atomic_path  # noqa: E402

RUN = Path(__file__).parents[1] / "run.py"

# Three triples to a sentence, among four names. Names follow Zipf's law over 5 million, one mention
# in 20 is in capitals, and every third sentence states the same fact, so that one edge has a ninth
# of all the evidence.
GENERATE = """
CREATE MACRO uniform(seed) AS hash(seed) / pow(2, 64);
CREATE MACRO zipf(seed, size) AS floor(pow(size, uniform(seed)))::BIGINT;
CREATE MACRO spell(rank) AS
    ['Ann', 'José', 'Port', 'Łukasz', 'North', 'Mary', 'Bank of'][1 + rank % 7]
    || ' K' || left(md5(rank::TEXT), 8);
CREATE MACRO entity(name, rank, start) AS
    {'text': name, 'start': start, 'end': start + length(name),
     'type': ['PER', 'LOC', 'ORG'][1 + rank % 3]};
CREATE MACRO triple(subject, object, seed, fixed) AS {
    'subject': subject,
    'relation': '/people/person/relation_' || if(fixed, 1, zipf(seed || 'relation', 25)),
    'object': object,
    'score': round(0.5 + uniform(seed || 'score') / 2, 4)
};
CREATE MACRO rank_of(i, slot) AS
    if(i % 3 = 0 AND slot < 3, slot, zipf(i || 'name' || slot, 5e6));
CREATE MACRO name_of(i, slot, rank) AS
    if(hash(i || 'case' || slot) % 20 = 0, upper(spell(rank)), spell(rank));
CREATE MACRO predictions(size) AS TABLE
    WITH ranks AS (
        SELECT i, rank_of(i, 1) AS p, rank_of(i, 2) AS q, rank_of(i, 3) AS r, rank_of(i, 4) AS s
        FROM range((size + 2) // 3) AS sentences(i)
    ), names AS (
        SELECT *, name_of(i, 1, p) AS w, name_of(i, 2, q) AS x,
               name_of(i, 3, r) AS y, name_of(i, 4, s) AS z
        FROM ranks
    ), entities AS (
        SELECT i, concat_ws(' and ', w, x, y, z)
                  || ' were named in a report that came out late last week, '
                  || 'according to people who had seen it.' AS text,
               entity(w, p, 0) AS a, entity(x, q, length(w) + 5) AS b,
               entity(y, r, length(w || x) + 10) AS c,
               entity(z, s, length(w || x || y) + 15) AS d
        FROM names
    )
    SELECT 'article-' || i AS id, text,
           [triple(a, b, i || 'a', i % 3 = 0),
            triple(c, b, i || 'b', false), triple(c, d, i || 'c', false)]
           [:least(3, size - 3 * i)] AS triples
    FROM entities;
"""


def generate(path: Path, triples: int) -> None:
    import duckdb

    with duckdb.connect() as database, atomic_path(path) as partial:
        database.execute(GENERATE)
        database.execute(f"COPY (FROM predictions({triples})) TO ? (FORMAT json)", [str(partial)])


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
    parser.add_argument("--formats", nargs="*", default=["neo4j"])
    parser.add_argument("--memory", metavar="GB", help="passed on to the command")
    arguments = parser.parse_args()
    predictions = arguments.folder / f"predictions-{arguments.triples}.jsonl"
    if not predictions.exists():
        # In a process of its own, since a child's peak memory starts from its parent's.
        generator = multiprocessing.Process(target=generate, args=(predictions, arguments.triples))
        generator.start()
        generator.join()
    print(
        f"{predictions}: {predictions.stat().st_size / 1e9:.2f} GB; {os.cpu_count()} cores",
        flush=True,
    )
    for graph_format in arguments.formats:
        print(measure(predictions, graph_format, arguments.memory), flush=True)


if __name__ == "__main__":
    main()
