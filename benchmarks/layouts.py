"""Scores a run on its test texts, laid out in the ways that people write.

python benchmarks/layouts.py RUN... [--texts 1000]

Each layout is read by `Extractor`, as `predict` does, and by the SavedModel. Names are compared
without their white space and their outer punctuation, which a layout may change. Texts that already
have several lines or cells are left out.
"""

import argparse
import itertools
import re
import sys
import tempfile
import textwrap
from bisect import bisect_right
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "common")]

from tabulate import tabulate

from triplekit import Extractor
from triplekit.data.reading import read_labelled
from triplekit.evaluation.matching import score_sets
from triplekit.export.saving import export
from triplekit.inference.opening import open_run
from triplekit.ledger import Ledger
from triplekit.training.corpus import Sources

MAIL_HEAD = "From: desk@example.org\nTo: all@example.org\nSubject: Notes\n\nHello,\n\n"
HAS_LAYOUT = re.compile(r"[\n\t|]")


def without_period(text):
    return re.sub(r"\s*\.(?=[\s'\";]*$)", "", text)


def with_period(text):
    """A heading or a dateline gets a period when it becomes a sentence of running text."""
    return text if re.search(r"[.!?][\s'\";)]*$", text) else f"{text}."


def lines(pattern, change=str):
    """A layout that puts each text into `pattern`, which may also hold its number."""
    return lambda texts: [pattern.format(change(text), n) for n, text in enumerate(texts, 1)]


def wrapped(width, line_end="\n"):
    """A layout that fills one paragraph with the texts, and wraps it."""

    def lay_out(texts):
        spaced = [" ".join(with_period(text).split()) + " " for text in texts]
        options = {"break_long_words": False, "break_on_hyphens": False}
        paragraph = textwrap.fill("".join(spaced), width, **options) + "\n"
        edges = itertools.accumulate(map(len, spaced), initial=0)
        parts = [paragraph[start:end] for start, end in itertools.pairwise(edges)]
        return [part.replace("\n", line_end) for part in parts]

    return lay_out


def under_headings(texts):
    patterns = itertools.cycle(["## {}\n", "{}\n\n"])
    changes = itertools.cycle([without_period, str])
    return [next(patterns).format(next(changes)(text)) for text in texts]


def in_mail(texts):
    """Two paragraphs of a message, and two that it quotes."""
    parts = [textwrap.fill(text, 72, break_on_hyphens=False) + "\n\n" for text in texts]
    parts[2:] = [textwrap.indent(part, "> ", lambda line: True) for part in parts[2:]]
    parts[0] = MAIL_HEAD + parts[0]
    parts[-1] += "Regards\nThe desk\n"
    return parts


# Each has the number of texts in a document, and gives each text's part of that document.
LAYOUTS = {
    "one text each": (1, lines("{}")),
    "one a line": (20, lines("{}\n")),
    "one a line, no period": (20, lines("{}\n", without_period)),
    "the same with CRLF": (20, lines("{}\r\n", without_period)),
    "numbered list": (20, lines("{1}. {0}\n", without_period)),
    "bullets": (20, lines("- {}\n", without_period)),
    "headings": (4, under_headings),
    "table rows": (20, lines("| {1} | {0} |\n", without_period)),
    "e-mail": (4, in_mail),
    "wrapped at 40": (5, wrapped(40)),
    "wrapped at 80, CRLF": (5, wrapped(80, "\r\n")),
    "wrapped at 150": (5, wrapped(150)),
    "in pairs": (2, lines("{} ", with_period)),
    "five to a paragraph": (5, lines("{} ", with_period)),
    "five related to a paragraph": (5, lines("{} ", with_period)),
}


def fact(subject, relation, object_):
    def plain(name):
        return re.sub(r"^\W+|\W+$|\n[> ]*|\s", "", name)

    return plain(subject), relation, plain(object_)


def through_extractor(run):
    """A function from documents to the (four offsets, relation) of each one's triples."""
    extractor = Extractor.load(run)

    def find(documents):
        return [
            [((*each.subject.span, *each.object.span), each.relation) for each in triples]
            for triples in extractor.extract(documents)
        ]

    return find


def through_saved_model(run, folder):
    """As `through_extractor`. A text that it flags counts with the triples that it gives."""
    import tensorflow as tf
    import tensorflow_text  # noqa: F401

    model = tf.saved_model.load(str(export(run, folder, "auto")))

    def find(documents):
        outputs = model.signatures["serving_default"](text=tf.constant(documents))
        columns = [outputs[name].numpy().tolist() for name in ("count", "spans", "relation")]
        return [
            list(zip(spans[:count], map(bytes.decode, relations[:count]), strict=True))
            for count, spans, relations in zip(*columns, strict=True)
        ]

    return find


def layout_f1(name, records, find):
    size, lay_out = LAYOUTS[name]
    if "related" in name:  # Texts about one name become neighbours.
        records = sorted(records, key=lambda record: [each.text for each in record.mentions()])
    groups = list(itertools.batched(records, size, strict=False))
    parts = [lay_out([record.text for record in group]) for group in groups]
    documents = ["".join(own) for own in parts]

    texts = []
    for group, own_parts, text, found in zip(
        groups, parts, documents, find(documents), strict=True
    ):
        ends = list(itertools.accumulate(map(len, own_parts)))
        predicted = [set() for _ in group]
        for (s_start, s_end, o_start, o_end), relation in found:
            stated = fact(text[s_start:s_end], relation, text[o_start:o_end])
            owner = bisect_right(ends, s_start)
            joins_texts = owner != bisect_right(ends, o_start)
            predicted[owner].add(("wrong", stated) if joins_texts else stated)
        for record, own in zip(group, predicted, strict=True):
            gold = {fact(t.subject.text, t.relation, t.object.text) for t in record.triples}
            texts.append((gold, own))
    return 100 * score_sets(texts).f1


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("runs", nargs="+", metavar="RUN")
    parser.add_argument("--texts", type=int, default=1000, help="how many of the texts to use")
    parser.add_argument("--split", default="test", choices=("dev", "test"))
    parser.add_argument("--no-saved-model", action="store_true")
    arguments = parser.parse_args()

    columns = {"layout": list(LAYOUTS)}
    for run in arguments.runs:
        sources = Sources(**open_run(run).config.training["sources"])
        records = read_labelled(sources.path(arguments.split), Ledger())
        records = [each for each in records if not HAS_LAYOUT.search(each.text)][: arguments.texts]
        with tempfile.TemporaryDirectory() as folder:
            finders = {"predict": through_extractor(run)}
            if not arguments.no_saved_model:
                finders["SavedModel"] = through_saved_model(run, Path(folder) / "exported")
            for interface, find in finders.items():
                title = f"{Path(run).name}, {interface}"
                columns[title] = [layout_f1(name, records, find) for name in LAYOUTS]
    print(tabulate(columns, "keys", "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
