"""The `convert` command."""

import argparse
import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from json import dumps
from pathlib import Path

from triplekit.data import sources
from triplekit.data.formats import brat
from triplekit.data.formats.label_studio_tasks import LabelingConfig
from triplekit.data.reading import stream_labelled
from triplekit.data.writing import FORMATS, write_labelled
from triplekit.errors import InputError
from triplekit.files import is_stream, open_for_writing
from triplekit.ledger import Ledger
from triplekit.outputs import JSON, JSON_LINES, FileKind, output_path, writing
from triplekit.records import Record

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
    config = LabelingConfig()
    counts = Counter[str]()

    def counted(records: Iterator[Record]) -> Iterator[Record]:
        for record in records:
            counts.update(texts=1, triples=len(record.triples))
            if arguments.labeling_config:
                config.add(record)
            yield record

    with ExitStack() as stack:  # No output is put in place until all are written.
        drafts = {
            name: stack.enter_context(
                writing(name, kind, overwrite=arguments.overwrite, inputs=inputs)
            )
            for name, kind in outputs
        }
        with _ledger_to(drafts.get(arguments.ledger)) as ledger:
            in_reading = Ledger(ledger.enter)
            records = stream_labelled(
                arguments.source, in_reading, require_triples=not arguments.allow_no_triples
            )
            write_labelled(counted(records), drafts[arguments.out], arguments.to, ledger)
        if arguments.labeling_config:
            with open_for_writing(drafts[arguments.labeling_config]) as file:
                file.write(config.to_xml())

    ledger.warn()
    triples = counts["triples"] + in_reading.count("lost", "triple")
    report = _report(counts["texts"], triples, ledger)
    if ledger.summary() and not arguments.ledger:
        report += " --ledger FILE lists each one."
    if any(map(is_stream, drafts)):
        logger.info(report)
    else:
        print(report)


@contextmanager
def _ledger_to(path: Path | None) -> Iterator[Ledger]:
    """A ledger that keeps no entry in memory."""
    if path is None:
        yield Ledger(lambda entry: None)
        return
    with open_for_writing(path) as file:
        yield Ledger(lambda entry: print(dumps(asdict(entry)), file=file))


def _report(texts: int, triples: int, ledger: Ledger) -> str:
    lost = ledger.count("lost", "triple")
    report = f"Read {texts} texts with {triples} triples: {triples - lost} written, {lost} lost. "
    if entities := ledger.count("lost", "entity"):
        report += f"{entities} entities lost. "
    if details := ledger.count("lost", "detail"):
        report += f"{details} offsets, types, ids or scores lost. "
    return report + f"{ledger.count('repaired')} repaired, {ledger.count('skipped')} skipped."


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
