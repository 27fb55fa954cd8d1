"""`triplekit.share`: a copy of a run that holds the model and its card, and nothing else."""

import shutil
from pathlib import Path

from triplekit.files import PathLike
from triplekit.outputs import FolderKind, output_path, writing
from triplekit.sharing.card import is_card, render_card
from triplekit.sharing.privacy import without_paths
from triplekit.storage import CARD_FILE, MODEL_FILES, RunFolder, write_arrays

_SHARED_RUN = FolderKind("a shared run", owns=lambda name: name in (*MODEL_FILES, CARD_FILE))


def share(run: PathLike, out: PathLike, *, overwrite: bool = False) -> Path:
    """Writes a folder to publish, and returns it.

    A run's own folder names the user's files, and quotes their texts in its logs and metrics.

    Args:
        run: The folder that `train` wrote.
        out: The folder to write. It opens as a run.
        overwrite: Whether to replace an earlier copy at `out`.
    """
    source = RunFolder(run)
    source.read_config(for_training=True)
    snapshot = source.snapshot()
    with writing(out, _SHARED_RUN, overwrite=overwrite, inputs=source.contents) as folder:
        copy = RunFolder(folder)
        copy.write_config(without_paths(snapshot.config))
        copy.write_tokenizer(snapshot.tokenizer)
        write_arrays(copy.weights_path, dict(snapshot.weights))
        if is_card(source.card_path):
            shutil.copyfile(source.card_path, copy.card_path)
        else:
            copy.write_card(render_card(snapshot.config, source.read_metrics()))
    return output_path(out)
