"""The job of `label --facts`."""

import json
import logging
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from triplekit.errors import InputError
from triplekit.files import is_stream, open_for_writing
from triplekit.graph.alias_table import read_aliases
from triplekit.jobs.chunks import Item
from triplekit.jobs.inputs import Inputs
from triplekit.jobs.reporting import Reporter
from triplekit.jobs.workspace import rejects_path
from triplekit.labelling.distant import FactLabeller
from triplekit.labelling.fact_table import read_facts
from triplekit.labelling.output import claimed_output, write_items
from triplekit.labelling.report import UNMATCHED_SHOWN, Report
from triplekit.outputs import JSON_LINES, writing
from triplekit.records import Record

logger = logging.getLogger(__name__)


def label_with_facts(
    inputs: Inputs,
    out: Path,
    facts: Path,
    aliases: Path | None,
    unmatched: Path | None,
    *,
    overwrite: bool,
) -> Report:
    """Labels the texts by distant supervision. The arguments are those of `job.label`."""
    if unmatched and unmatched.resolve() in (out.resolve(), rejects_path(out).resolve()):
        raise InputError(f"{unmatched}: --unmatched needs a file of its own. Choose another name")
    read = [*inputs.paths, *filter(None, [facts, aliases])]
    with ExitStack() as stack:  # No output is put in place until all are written.
        if unmatched:
            unmatched = stack.enter_context(
                writing(unmatched, JSON_LINES, overwrite=overwrite, inputs=read)
            )
        output = None
        if not is_stream(out):
            identity = {"--llm": "not given"}
            output = stack.enter_context(
                claimed_output(out, read, identity, resume=False, overwrite=overwrite)
            )

        labeller = FactLabeller(read_facts(facts), read_aliases(aliases) if aliases else {})
        report = Report(facts=labeller.fact_count)
        report.relations.update(dict.fromkeys(labeller.relations, 0))
        items = _labelled(inputs, labeller)
        if output:
            reporter = output.write(items, report)
        else:
            reporter = Reporter()
            write_items(items, stack.enter_context(open_for_writing(out)), None, reporter, report)

        report.unmatched = labeller.unmatched_count
        report.first_unmatched = list(islice(labeller.unmatched(), UNMATCHED_SHOWN))
        if unmatched:
            _write_unmatched(labeller, unmatched)
        if output:
            output.publish()
    reporter.finish()
    if not report.triples:
        logger.warning("No fact matched. Give the texts' own spellings with --aliases.")
    return report


def _labelled(inputs: Inputs, labeller: FactLabeller) -> Iterator[Item]:
    for item in inputs:
        yield labeller.label(item) if isinstance(item, Record) else item


def _write_unmatched(labeller: FactLabeller, path: Path) -> None:
    with open_for_writing(path) as file:
        for fact, reason in labeller.unmatched():
            print(json.dumps({**fact._asdict(), "reason": reason}, ensure_ascii=False), file=file)
