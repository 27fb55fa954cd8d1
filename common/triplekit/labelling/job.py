"""`label`: makes training data from texts that have no labels."""

import importlib.util
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from triplekit.errors import InputError
from triplekit.files import STANDARD_OUTPUT, PathLike
from triplekit.jobs.inputs import Inputs, find_inputs
from triplekit.labelling.endpoint import Endpoint
from triplekit.labelling.report import Report
from triplekit.labelling.with_facts import label_with_facts
from triplekit.outputs import output_path

DEFAULT_CONCURRENCY = 4
MAX_CONCURRENCY = 256

_OWN_FIELDS = ("model", "messages", "stream", "n")


def label(
    sources: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    facts: PathLike | None = None,
    aliases: PathLike | None = None,
    unmatched: PathLike | None = None,
    llm: str | None = None,
    llm_url: str | None = None,
    schema: PathLike | None = None,
    llm_key_env: str | None = None,
    llm_options: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    dry_run: bool = False,
    column: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> Report:
    """Labels texts with a table of known facts, or with a language model.

    Args:
        sources: Files or folders of texts, as `predict` reads them.
        out: The file of records to write.
        facts: A table with the columns subject, relation and object. Give this or `llm`.
        aliases: A table with the columns alias and name, for other spellings of the facts' names.
        unmatched: Where to list the facts that matched nothing, as JSON Lines.
        llm: The name of a model at `llm_url`.
        llm_url: The base of an OpenAI-compatible API. There is no default.
        schema: A JSON file, from each relation's name to a sentence that describes it.
        llm_key_env: The environment variable with the key, in place of TRIPLEKIT_LLM_KEY.
        llm_options: Further fields for each request, such as {"temperature": 0}.
        concurrency: How many requests are on their way at once.
        dry_run: Whether to say what would be sent, and then stop.
        column: The column or JSON key that holds the text.
        resume: Whether to keep the language model's replies to earlier jobs on `out`.
        overwrite: Whether what exists may be replaced.
    """
    out = output_path(out)
    if isinstance(sources, str | os.PathLike):
        sources = [sources]
    if (facts is None) == (llm is None):
        raise InputError("give either --facts TABLE or --llm MODEL")
    inputs = _find_texts(sources, column, out, [facts, aliases, schema])

    if facts is not None:
        _refuse_flags_of(
            "--llm",
            llm_url=llm_url,
            schema=schema,
            llm_key_env=llm_key_env,
            llm_options=llm_options,
            concurrency=concurrency,
            dry_run=dry_run,
            resume=resume,
        )
        listing = None if unmatched is None else output_path(unmatched)
        alias_table = None if aliases is None else Path(aliases)
        return label_with_facts(inputs, out, Path(facts), alias_table, listing, overwrite=overwrite)

    _refuse_flags_of("--facts", aliases=aliases, unmatched=unmatched)
    if not llm or not llm_url or not schema:
        raise InputError(
            "--llm needs a model's name, --llm-url URL and --schema FILE. "
            "There is no default address"
        )
    if importlib.util.find_spec("openai") is None:
        raise InputError('--llm needs its client. In the checkout, run: pip install ".[llm]"')
    from triplekit.labelling.with_llm import label_with_llm

    return label_with_llm(
        inputs,
        out,
        llm,
        Endpoint.of(llm_url, llm_key_env),
        Path(schema),
        options=_checked_options(llm_options),
        concurrency=_checked_concurrency(concurrency),
        dry_run=dry_run,
        resume=resume,
        overwrite=overwrite,
    )


def _find_texts(
    sources: Sequence[PathLike], column: str | None, out: Path, others: list[PathLike | None]
) -> Inputs:
    """The job's `others`, its tables and its schema, may lie in a folder of texts."""
    names = [os.fspath(source) for source in sources]
    inputs = find_inputs(names, [], column, to_standard_output=out == STANDARD_OUTPUT)
    own = {Path(path).resolve() for path in others if path}
    files = [file for file in inputs.files if not (file.folder and file.path.resolve() in own)]
    if not files:
        raise InputError("there is no text to label. Name a file or folder of texts")
    return replace(inputs, files=files)


def _refuse_flags_of(road: str, **values: object) -> None:
    for name, value in values.items():
        if value is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} applies to {road} only. Leave it out")


def _checked_options(options: Mapping[str, Any] | None) -> dict[str, Any]:
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise InputError("""--llm-options is a JSON object, such as '{"temperature": 0}'""")
    for name in _OWN_FIELDS:
        if name in options:
            raise InputError(f'--llm-options cannot set "{name}". Leave it out')
    return dict(options)


def _checked_concurrency(concurrency: int | None) -> int:
    if concurrency is None:
        return DEFAULT_CONCURRENCY
    if not 1 <= concurrency <= MAX_CONCURRENCY:
        raise InputError(f"--concurrency must be from 1 to {MAX_CONCURRENCY}, not {concurrency}")
    return concurrency
