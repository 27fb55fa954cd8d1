"""The `convert` command."""

import argparse
import logging
from contextlib import ExitStack
from dataclasses import asdict
from json import dumps
from pathlib import Path

from triplekit.data import sources
from triplekit.data.formats import brat, label_studio
from triplekit.data.reading import read_labelled
from triplekit.data.writing import FORMATS, write_labelled
from triplekit.errors import InputError
from triplekit.files import is_stream, open_for_writing
from triplekit.ledger import Ledger
from triplekit.outputs import JSON, JSON_LINES, FileKind, output_path, writing

logger = logging.getLogger(__name__)

_JSON_ARRAYS = ("casrel", "label-studio")  # The other formats are JSON Lines.
_XML = FileKind("XML", (".xml",))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="FILE|FOLDER", help="labelled data in any format, or - for standard input"
    )
    parser.add_argument(
        "--out", required=True, metavar="FILE", help="the file to write, or - for standard output"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")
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
    outputs = _outputs(arguments)
    inputs = _input_files(Path(arguments.source))
    ledger = Ledger()
    with ExitStack() as stack:  # No output is put in place until all are written.
        drafts = {
            name: stack.enter_context(
                writing(name, kind, overwrite=arguments.overwrite, inputs=inputs)
            )
            for name, kind in outputs
        }
        records = read_labelled(
            arguments.source, ledger, require_triples=not arguments.allow_no_triples
        )
        read = sum(len(record.triples) for record in records) + ledger.count("lost")
        write_labelled(records, drafts[arguments.out], arguments.to, ledger)
        if arguments.labeling_config:
            with open_for_writing(drafts[arguments.labeling_config]) as file:
                file.write(label_studio.labeling_config(records))
        if arguments.ledger:
            with open_for_writing(drafts[arguments.ledger]) as file:
                file.writelines(dumps(asdict(entry)) + "\n" for entry in ledger.entries)

    ledger.warn()
    lost = ledger.count("lost")
    report = (
        f"Read {len(records)} texts with {read} triples: {read - lost} written, {lost} lost. "
        f"{ledger.count('repaired')} repaired, {ledger.count('skipped')} skipped."
    )
    if ledger.entries and not arguments.ledger:
        report += " --ledger FILE lists each one."
    if any(map(is_stream, drafts)):
        logger.info(report)
    else:
        print(report)


def _outputs(arguments: argparse.Namespace) -> list[tuple[str, FileKind]]:
    """Each file that was asked for, with its kind."""
    possible = [
        (arguments.out, JSON if arguments.to in _JSON_ARRAYS else JSON_LINES),
        (arguments.ledger, JSON_LINES),
        (arguments.labeling_config, _XML),
    ]
    outputs = [(name, kind) for name, kind in possible if name is not None]
    names = [name for name, _ in outputs]
    if len({output_path(name).resolve() for name in names}) < len(names):
        raise InputError(f"{' and '.join(names)}: each output needs a file of its own")
    return outputs


def _input_files(source: Path) -> list[Path]:
    if sources.is_folder(source):
        return list(sources.files_under(source))
    if str(source) == sources.STANDARD_INPUT:
        return [Path("/dev/stdin")]
    if source.suffix in (brat.SUFFIX, ".txt"):
        return [source.with_suffix(brat.SUFFIX), brat.text_path(source)]
    return [source]
