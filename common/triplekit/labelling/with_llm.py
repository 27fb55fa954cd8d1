"""The job of `label --llm`: count what there is to ask, ask, and write the answers."""

import hashlib
import logging
import pickle
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import IO, Any

from triplekit.data.fields import MODEL_LABELLED
from triplekit.data.sources import Rejected
from triplekit.errors import InputError, TriplekitError
from triplekit.files import is_stream
from triplekit.jobs.chunks import Item
from triplekit.jobs.inputs import Inputs
from triplekit.jobs.workspace import Workspace
from triplekit.labelling.asking import Asker
from triplekit.labelling.chat import Chat, ServiceUnusable
from triplekit.labelling.endpoint import Endpoint
from triplekit.labelling.journal import Journal, digest, journal_path
from triplekit.labelling.output import Output, claimed_output
from triplekit.labelling.prompts import Prompt, pieces_of, read_schema
from triplekit.labelling.report import Report
from triplekit.records import Entity, Record, Triple

logger = logging.getLogger(__name__)

_KEEP_REPLIES = "To replace the output and keep the replies so far, give --resume --overwrite"


def label_with_llm(
    inputs: Inputs,
    out: Path,
    model: str,
    endpoint: Endpoint,
    schema: Path,
    *,
    options: dict[str, Any],
    concurrency: int,
    dry_run: bool,
    resume: bool,
    overwrite: bool,
) -> Report:
    """Has a language model label the texts. The arguments are those of `job.label`."""
    if is_stream(out):
        raise InputError("--llm saves the replies beside its output. Name a file with --out")
    prompt = Prompt(model, read_schema(schema))
    identity = {"--llm": model, "schema or the prompt": digest(prompt.instructions)}
    report = Report(relations=Counter(dict.fromkeys(prompt.relations, 0)))
    with ExitStack() as stack:
        with _advising_to_keep_replies(out):
            output = stack.enter_context(
                claimed_output(
                    out, [*inputs.paths, schema], identity, resume=resume, overwrite=overwrite
                )
            )
        stack.enter_context(_naming_the_journal(out))
        journal = stack.enter_context(closing(Journal(output, options, resume=resume)))
        items = _Items(inputs, stack.enter_context(tempfile.TemporaryFile()))
        _note_input(output, items.digest)

        unsent = _announce(items, prompt, journal, endpoint.url)
        if dry_run:
            return report
        with closing(Chat(endpoint)) as chat, _advising_to_resume(journal):
            asker = Asker(chat, prompt, options, journal)
            asker.ask_all(_each_once(items, prompt, unsent), len(unsent), concurrency)

        output.write(_answered(items, prompt, journal, report.dropped), report)
        output.publish()
    logger.info("%s is model-labelled, by %s. Check a sample before you train.", out, model)
    if report.rejected:
        rejects = output.workspace.rejects
        logger.warning("Rejects: %s. %s gives each reason.", f"{report.rejected:,}", rejects)
    return report


class _Items:
    """The input, kept in a file. The job passes over it three times, which a pipe cannot do."""

    def __init__(self, inputs: Inputs, file: IO[bytes]) -> None:
        self._file = file
        self._chunk_count = 0
        whole = hashlib.sha256()
        for chunk in inputs.chunks():
            pickle.dump(chunk.items, file)
            whole.update(chunk.digest().encode())
            self._chunk_count += 1
        self.digest = whole.hexdigest()

    def __iter__(self) -> Iterator[Item]:
        self._file.seek(0)
        for _ in range(self._chunk_count):
            yield from pickle.load(self._file)


def _note_input(output: Output, input_digest: str) -> None:
    """The input may change until the job has finished, since answers are filed by their text."""
    if output.state.is_finished and output.state.input_digest != input_digest:
        raise InputError(
            f"{output.workspace.out}: it exists already, from other texts. {_KEEP_REPLIES}"
        )
    output.state.input_digest = input_digest


def _requests(item: Item, prompt: Prompt) -> Iterator[tuple[int, str, str]]:
    """The start and the text of each piece, with its request's key in the journal."""
    if isinstance(item, Record):
        for start, end in pieces_of(item.text):
            piece = item.text[start:end]
            yield start, piece, digest(prompt.request(piece))


def _announce(items: Iterable[Item], prompt: Prompt, journal: Journal, url: str) -> set[str]:
    """Says what will be sent, and returns its keys."""
    unsent: set[str] = set()
    texts = 0
    tokens = 0
    answered = 0
    for item in items:
        before = len(unsent)
        for _, piece, key in _requests(item, prompt):
            if journal.is_settled(key):
                answered += 1
            elif key not in unsent:
                unsent.add(key)
                tokens += prompt.estimated_tokens(piece)
        texts += len(unsent) > before
    if answered:
        logger.info("Replies kept from before: %s.", f"{answered:,}")
    counts = (f"{texts:,}", f"{len(unsent):,}", f"{tokens:,}")
    logger.info("To send to %s: %s text(s) in %s request(s), about %s tokens.", url, *counts)
    return unsent


def _each_once(items: Iterable[Item], prompt: Prompt, unsent: set[str]) -> Iterator[str]:
    """The pieces whose keys are in `unsent`, which is emptied."""
    for item in items:
        for _, piece, key in _requests(item, prompt):
            if key in unsent:
                unsent.remove(key)
                yield piece


def _answered(
    items: Iterable[Item], prompt: Prompt, journal: Journal, dropped: Counter[str]
) -> Iterator[Item]:
    for item in items:
        if isinstance(item, Record):
            yield from _answered_record(item, prompt, journal, dropped)
        else:
            yield item


def _answered_record(
    record: Record, prompt: Prompt, journal: Journal, dropped: Counter[str]
) -> Iterator[Item]:
    """A reject for each piece that has no labels, then the record, unless that is all of them."""
    requests = list(_requests(record, prompt))
    triples = []
    rejected = 0
    has_lost_labels = False
    for start, piece, key in requests:
        answer = journal[key]
        if answer.problem:
            place = record.place
            if len(requests) > 1:
                place += f", characters {start} to {start + len(piece)}"
            yield Rejected(place, answer.problem, piece)
            rejected += 1
        for subject_start, subject_end, object_start, object_end, relation in answer.triples:
            subject = _entity(record.text, start + subject_start, start + subject_end)
            object_ = _entity(record.text, start + object_start, start + object_end)
            triples.append(Triple(subject, relation, object_))
        dropped.update(answer.dropped)
        has_lost_labels |= bool(answer.problem or answer.dropped)
    if rejected and rejected == len(requests):
        return
    yield Record(
        record.text,
        tuple(triples),
        record.id,
        is_tokenized=record.is_tokenized,
        partial=has_lost_labels,
        pages=record.pages,
        provenance=f"{MODEL_LABELLED}{prompt.model}",
    )


def _entity(text: str, start: int, end: int) -> Entity:
    return Entity(text[start:end], start, end)


@contextmanager
def _advising_to_keep_replies(out: Path) -> Iterator[None]:
    """The usual refusals advise --overwrite, which alone would have every reply paid for again."""
    try:
        yield
    except InputError as error:
        if "--overwrite" in str(error) and journal_path(Workspace(out)).exists():
            raise InputError(f"{error}. {_KEEP_REPLIES}") from None
        raise


@contextmanager
def _advising_to_resume(journal: Journal) -> Iterator[None]:
    try:
        yield
    except ServiceUnusable, KeyboardInterrupt:
        if journal.is_on_disk:
            logger.info("The replies so far are saved. The same command with --resume carries on.")
        raise


@contextmanager
def _naming_the_journal(out: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise TriplekitError(
            f"{journal_path(Workspace(out))}: {error}. "
            "Mend that and add --resume, or start again with --overwrite"
        ) from error
