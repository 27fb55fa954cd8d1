"""Windows has no tensorflow-text."""

import os
import subprocess
import sys
from pathlib import Path

CHECKPOINT = Path(__file__).parent.parent / "checkpoints" / "bert-without-pooler"
SCRIPT = """
import sys
sys.modules["tensorflow_text"] = None

import triplekit.export.signatures, triplekit.training.trainer
from triplekit.backbones import building, pretrained
from triplekit.export.wordpiece import has_graph_form

building.load_backbone(sys.argv[1], 0.0)
print(has_graph_form(pretrained.load_tokenizer(sys.argv[1])))
"""


def test_only_the_text_signature_needs_tensorflow_text():
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT, str(CHECKPOINT)],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )
    assert result.stdout == "False\n", result.stderr
    assert "needs tensorflow-text" in result.stderr
