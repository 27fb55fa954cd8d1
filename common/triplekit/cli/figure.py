"""`figure`: draws what the papers draw."""

import argparse
import importlib.util
from pathlib import Path

from triplekit.errors import InputError, TriplekitError
from triplekit.outputs import FileKind, output_path, writing

_SUFFIXES = (".png", ".svg", ".pdf")
_IMAGE = FileKind("an image", _SUFFIXES, compressions=())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="the folder that train --out wrote")
    kind = parser.add_mutually_exclusive_group(required=True)
    kind.add_argument("--text", help="draw TDEER's attention, or OneRel's horns, for this sentence")
    kind.add_argument("--relations", action="store_true", help="draw a t-SNE map of the relations")
    parser.add_argument(
        "--subject", help="the subject in --text (default: that of the best triple)"
    )
    parser.add_argument("--relation", help="the relation (default: that of the best triple)")
    parser.add_argument(
        "--out", required=True, metavar="FILE", help=f"a {', '.join(_SUFFIXES)} file"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace --out if it exists")


def run(arguments: argparse.Namespace) -> None:
    out = output_path(arguments.out)
    if out.suffix.lower() not in _SUFFIXES:
        raise InputError(f"--out {out}: name a file that ends in one of {', '.join(_SUFFIXES)}")
    if arguments.relations and (arguments.subject or arguments.relation):
        raise InputError("--subject and --relation go with --text, not with --relations")
    if not all(map(importlib.util.find_spec, ("matplotlib", "sklearn"))):
        raise TriplekitError(
            'figure needs its extra. Install it, in a checkout with: pip install ".[figures]"'
        )
    with writing(out, _IMAGE, overwrite=arguments.overwrite) as draft:
        _draw(arguments, draft)
    print(out)


def _draw(arguments: argparse.Namespace, out: Path) -> None:
    import numpy as np

    from triplekit.drawing.figures.charts import draw_relations, draw_table
    from triplekit.drawing.figures.sentence import sentence_table
    from triplekit.inference.opening import open_run

    opened = open_run(arguments.run)
    if arguments.relations:
        vectors = np.asarray(opened.load_network().relation_vectors())
        draw_relations(out, opened.config.relations, vectors)
    else:
        tokens, table = sentence_table(
            opened, arguments.text, arguments.subject, arguments.relation
        )
        draw_table(out, tokens, table, opened.config.threshold)
