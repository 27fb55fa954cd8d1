"""`predict`: extracts triples from texts."""

import argparse
import itertools
import logging
from dataclasses import replace

from triplekit.cli.options import add_run_arguments

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    parser.add_argument("sources", nargs="*", metavar="FILE|FOLDER|-", help="the texts; - is standard input")
    parser.add_argument("--text", action="append", default=[], help="a text to read; may be repeated")
    parser.add_argument("--column", metavar="NAME", help="the column or JSON key that holds the text")
    parser.add_argument("--out", metavar="FILE", default="-", help="the file to write (default: standard output)")


def run(arguments: argparse.Namespace) -> int:
    from triplekit.data.sources import open_for_writing
    from triplekit.data.texts import stream_texts
    from triplekit.data.writing import json_line
    from triplekit.inference.extractor import Extractor
    from triplekit.records import Record

    sources = arguments.sources or ([] if arguments.text else ["-"])
    items = itertools.chain(map(Record, arguments.text), stream_texts(sources, column=arguments.column))
    extractor, status = Extractor.load(arguments.run, arguments.precision), 0
    with open_for_writing(arguments.out) as file:
        while chunk := list(itertools.islice(items, 4096)):
            records = [item for item in chunk if isinstance(item, Record)]
            for item in chunk:
                if not isinstance(item, Record):
                    logger.warning("%s", item)
                    status = 3
            found = extractor.extract([record.text for record in records], arguments.threshold)
            for record, triples in zip(records, found, strict=True):
                file.write(json_line(replace(record, triples=tuple(triples))))
    return status
