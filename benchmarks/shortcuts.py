"""What each shortcut of prediction costs in test F1: narrow products and, for OneRel, the pair screen.

python benchmarks/shortcuts.py RUN
"""

import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "common")]

from triplekit import Extractor  # noqa: E402
from triplekit.data.reading import read_labelled  # noqa: E402
from triplekit.evaluation.matching import score  # noqa: E402
from triplekit.inference import PRECISIONS  # noqa: E402
from triplekit.inference.opening import open_run  # noqa: E402
from triplekit.ledger import Ledger  # noqa: E402
from triplekit.training.corpus import Sources  # noqa: E402


def main(run):
    opened = open_run(run)
    gold = read_labelled(Sources(**opened.config.training["sources"]).path("test"), Ledger())

    def report(name, extractor):
        result = score(gold, extractor.extract([record.text for record in gold]))
        print(
            f"{name}: F1 {100 * result.f1:.2f}, {result.correct} right of {result.predicted}",
            flush=True,
        )

    for precision in PRECISIONS:
        report(precision, Extractor.load(run, precision))
    if getattr(opened.config.model_config, "pair_screen", False):
        compiled = opened.load_network()
        compiled.network.screen = None  # The decoder then scores the whole table.
        report("float32, every pair scored", Extractor(opened.config, opened.tokenizer, compiled))


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
