"""Writing a labelling job's records and rejects, under the same rules as `predict`'s."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO

from triplekit.data.sources import Rejected
from triplekit.data.writing import json_pieces
from triplekit.files import Draft, open_for_writing
from triplekit.jobs.chunks import Item, Notes, Tally
from triplekit.jobs.reporting import Reporter
from triplekit.jobs.workspace import State, Workspace, fingerprint
from triplekit.labelling.report import Report
from triplekit.outputs import JSON_LINES, claimed
from triplekit.records import Record


@dataclass(frozen=True)
class Output:
    """A file that this process has claimed, with its rejects. Get one from `claimed_output`.

    Args:
        workspace: The hidden folder beside the file.
        state: What is recorded there. It is not saved until there is something to keep.
        draft: Of the file.
        rejects_draft: Of its rejects.
    """

    workspace: Workspace
    state: State
    draft: Draft
    rejects_draft: Draft

    def write(self, items: Iterable[Item], report: Report) -> Reporter:
        """Writes the drafts, and adds to the report."""
        reporter = Reporter(self.workspace.rejects)
        with (
            open_for_writing(self.draft.path) as file,
            open_for_writing(self.rejects_draft.path) as rejects,
        ):
            write_items(items, file, rejects, reporter, report)
        return reporter

    def publish(self) -> None:
        """Puts the drafts in place, the output last. After a crash it can be done again."""
        has_rejects = self.rejects_draft.path.stat().st_size > 0
        self.state.written.append(fingerprint(self.draft.path))
        if has_rejects:
            self.state.written.append(fingerprint(self.rejects_draft.path))
        JSON_LINES.check(self.workspace.out)
        self.workspace.check_replaceable(self.state)
        self.workspace.save(self.state)
        if has_rejects:
            self.rejects_draft.publish()
        else:
            self.workspace.rejects.unlink(missing_ok=True)
        self.draft.publish()
        self.state.is_finished = True
        self.workspace.save(self.state)


@contextmanager
def claimed_output(
    out: Path, inputs: Sequence[Path], identity: dict[str, str], *, resume: bool, overwrite: bool
) -> Iterator[Output]:
    """Refuses at once what may not be replaced, and keeps other processes out.

    Args:
        out: The file of JSON Lines.
        inputs: The files that the job reads.
        identity: What a resumed job must share with the one that it carries on.
        resume: Whether to carry on with the job that writes `out`, if there is one.
        overwrite: Whether `out`, finished or not, may be replaced.
    """
    workspace = Workspace(out)
    with (
        claimed(out, JSON_LINES, inputs) as draft,
        claimed(workspace.rejects, JSON_LINES, inputs) as rejects_draft,
    ):
        saved = workspace.saved_state(identity, resume=resume, overwrite=overwrite)
        state = saved or workspace.new_state(identity, overwrite=overwrite)
        yield Output(workspace, state, draft, rejects_draft)


def write_items(
    items: Iterable[Item],
    file: IO[str],
    rejects: IO[str] | None,
    reporter: Reporter,
    report: Report,
) -> None:
    """Writes each record and each reject as it comes, and counts it."""
    for item in reporter.over(items):
        if isinstance(item, Rejected):
            report.rejected += 1
            reporter.add(Notes(Tally(rejected=1), [item], []))
            if rejects:
                print(json.dumps(asdict(item)), file=rejects)
        else:
            report.add(item)
            reporter.add(Notes(Tally(records=1, triples=len(item.triples)), [], []))
            file.writelines(json_pieces(_truly_marked(item)))


def _truly_marked(record: Record) -> Record:
    """A record is "tokenized" only if its entities are whole tokens. "Oslo-based" may hold one."""
    if not record.is_tokenized:
        return record
    padded = f" {record.text} "
    spans = (mention.span for mention in record.mentions())
    are_whole = all(padded[start] == padded[end + 1] == " " for start, end in spans)
    return replace(record, is_tokenized=are_whole)
