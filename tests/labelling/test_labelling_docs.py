"""The examples in docs/labelling.md, on the files that the page shows."""

import re
import shlex
from pathlib import Path

from labelling.files import read_lines, triples_of

from triplekit.cli.main import main

PAGE = (Path(__file__).parents[2] / "docs" / "labelling.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.S | re.M)


def test_the_examples_run_and_print_what_the_page_shows(server, capsys):
    shown = []
    for block in blocks("text"):
        name, _, content = block.partition("\n\n")
        if "\n" in name:
            shown.append(block)
        else:
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(content)

    for line in "".join(blocks("bash")).splitlines():
        words = shlex.split(re.sub(r"http://\S+", server.url, line))
        assert main(words[1:]) == 0
    (report,) = shown
    assert capsys.readouterr().out.startswith(report)
    assert triples_of(read_lines()[0]) == [("Holm", "residence", "Bergen")]
    assert Path("tasks.json").exists()

    (program,) = blocks("python")
    exec(program, {})
    assert capsys.readouterr().out == "1 1 0\n"
