import json
import shutil
from pathlib import Path

import pytest

CHECKPOINTS = Path(__file__).parent.parent / "checkpoints"


@pytest.fixture
def altered(tmp_path):
    """Copies a checkpoint, with some keys of its config.json changed. None removes a key."""

    def copy(form, tokenizer_config=None, **changes):
        folder = shutil.copytree(CHECKPOINTS / form, tmp_path / form)
        config = json.loads((folder / "config.json").read_text()) | changes
        kept = {key: value for key, value in config.items() if value is not None}
        (folder / "config.json").write_text(json.dumps(kept))
        if tokenizer_config is not None:
            (folder / "tokenizer_config.json").write_text(json.dumps(tokenizer_config))
        return folder

    return copy
