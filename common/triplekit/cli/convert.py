"""The `convert` command."""

import argparse
import logging
from dataclasses import asdict
from json import dumps
from pathlib import Path

from triplekit.data import sources
from triplekit.data.formats import brat, label_studio
from triplekit.data.reading import read_labelled
from triplekit.data.writing import FORMATS, write_labelled
from triplekit.errors import InputError
from triplekit.ledger import Ledger

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="FILE|FOLDER", help="labelled data in any format, or - for standard input"
    )
    parser.add_argument(
        "--out", required=True, metavar="FILE", help="the file to write, or - for standard output"
    )
    parser.add_argument(
        "--to", choices=FORMATS, default="records", help="the format to write (default: records)"
    )
    parser.add_argument(
        "--ledger", metavar="FILE", help="list every lost, repaired or skipped label here"
    )
    parser.add_argument(
        "--labeling-config", metavar="FILE", help="write Label Studio's setup for these labels here"
    )
    parser.add_argument(
        "--allow-no-triples", action="store_true", help="convert data that has no triple at all"
    )


def run(arguments: argparse.Namespace) -> None:
    outputs = [
        path
        for path in (arguments.out, arguments.ledger, arguments.labeling_config)
        if path is not None
    ]
    _check_outputs(outputs, Path(arguments.source))
    ledger = Ledger()
    records = read_labelled(
        arguments.source, ledger, require_triples=not arguments.allow_no_triples
    )
    read = sum(len(record.triples) for record in records) + ledger.count("lost")
    write_labelled(records, arguments.out, arguments.to, ledger)
    if arguments.labeling_config:
        with sources.open_for_writing(arguments.labeling_config) as file:
            file.write(label_studio.labeling_config(records))
    if arguments.ledger:
        with sources.open_for_writing(arguments.ledger) as file:
            file.writelines(dumps(asdict(entry)) + "\n" for entry in ledger.entries)

    ledger.warn()
    lost = ledger.count("lost")
    report = (
        f"Read {len(records)} texts with {read} triples: {read - lost} written, {lost} lost. "
        f"{ledger.count('repaired')} repaired, {ledger.count('skipped')} skipped."
    )
    if ledger.entries and not arguments.ledger:
        report += " --ledger FILE lists each one."
    logger.info(report) if "-" in outputs else print(report)


def _check_outputs(outputs: list[str], source: Path) -> None:
    if sources.is_folder(source):
        inputs = list(sources.files_under(source))
    elif str(source) == sources.STANDARD_INPUT:
        inputs = [Path("/dev/stdin")]
    elif source.suffix in (brat.SUFFIX, ".txt"):
        inputs = [source.with_suffix(brat.SUFFIX), brat.text_path(source)]
    else:
        inputs = [source]
    if len({Path(output).resolve() for output in outputs}) < len(outputs):
        raise InputError(f"{' and '.join(outputs)}: each output needs a file of its own")
    for output in map(Path, outputs):
        if output.is_file() and any(file.exists() and output.samefile(file) for file in inputs):
            raise InputError(
                f"{output}: this is part of the input, and would be overwritten. Write to another place"
            )
