"""`label`: makes training data from texts that have no labels."""

import argparse
import json
import logging
from typing import Any

from triplekit.cli.predict import SOME_REJECTED
from triplekit.files import is_stream
from triplekit.labelling.endpoint import KEY_VARIABLE
from triplekit.labelling.job import DEFAULT_CONCURRENCY, label

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="FILE|FOLDER|-", help="the texts")
    parser.add_argument("--out", required=True, metavar="FILE", help="the .jsonl to write")
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that exist")
    parser.add_argument(
        "--column", metavar="NAME", help="the column or JSON key that holds the text"
    )

    facts = parser.add_argument_group("with a table of known facts")
    facts.add_argument(
        "--facts", metavar="TABLE", help="CSV or TSV with the columns subject, relation and object"
    )
    facts.add_argument(
        "--aliases", metavar="TABLE", help="other spellings, in the columns alias and name"
    )
    facts.add_argument(
        "--unmatched", metavar="FILE", help="list the facts that matched nothing in this .jsonl"
    )

    llm = parser.add_argument_group("with a language model")
    llm.add_argument("--llm", metavar="MODEL", help="the model's name at --llm-url")
    llm.add_argument(
        "--llm-url",
        metavar="URL",
        help="an OpenAI-compatible API, such as http://127.0.0.1:8080/v1 (no default)",
    )
    llm.add_argument(
        "--schema", metavar="FILE", help="a JSON object from each relation to its description"
    )
    llm.add_argument(
        "--llm-key-env",
        metavar="NAME",
        help=f"the environment variable that holds the key (default: {KEY_VARIABLE})",
    )
    llm.add_argument(
        "--llm-options",
        type=_json,
        metavar="JSON",
        help="""further fields for each request, such as '{"temperature": 0}'""",
    )
    llm.add_argument(
        "--concurrency",
        type=int,
        metavar="N",
        help=f"requests on their way at once (default: {DEFAULT_CONCURRENCY})",
    )
    llm.add_argument("--dry-run", action="store_true", help="say what would be sent, and stop")
    llm.add_argument("--resume", action="store_true", help="keep the replies so far, and go on")
    parser.epilog = (
        f"The exit status is {SOME_REJECTED} if the job finished but rejected some of its input."
    )


def run(arguments: argparse.Namespace) -> int:
    report = label(
        arguments.sources,
        arguments.out,
        facts=arguments.facts,
        aliases=arguments.aliases,
        unmatched=arguments.unmatched,
        llm=arguments.llm,
        llm_url=arguments.llm_url,
        schema=arguments.schema,
        llm_key_env=arguments.llm_key_env,
        llm_options=arguments.llm_options,
        concurrency=arguments.concurrency,
        dry_run=arguments.dry_run,
        column=arguments.column,
        resume=arguments.resume,
        overwrite=arguments.overwrite,
    )
    if arguments.dry_run:
        return 0
    if any(is_stream(path) for path in (arguments.out, arguments.unmatched) if path):
        logger.info("%s", report)
    else:
        print(report)
    return SOME_REJECTED if report.rejected else 0


def _json(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"this is not valid JSON ({error})") from None
