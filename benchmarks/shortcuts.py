"""What prediction's shortcuts cost in test F1: narrow products, and OneRel's pair screen.

python benchmarks/shortcuts.py RUN
"""

import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "common")]

from triplekit import Extractor
from triplekit.data.reading import read_labelled
from triplekit.evaluation.matching import score
from triplekit.inference import PRECISIONS
from triplekit.inference.batching import WindowReader
from triplekit.inference.opening import open_run
from triplekit.inference.shapes import Shapes
from triplekit.ledger import Ledger
from triplekit.runtime import start_tensorflow
from triplekit.training.corpus import Sources


def main(run):
    start_tensorflow()
    from triplekit.inference.runner import Runner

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
        network = opened.load_network()
        del network.heads["screen_logits"]  # The decoder then scores the whole table.
        function = Runner(network, opened.config).function(
            network.encoder.block_weights(), "float32"
        )
        config = opened.config
        shapes = Shapes.of(config.backbone, config.windowing.max_length, on_gpu=False)
        reader = WindowReader(function, shapes)
        report("float32, every pair scored", Extractor(config, opened.tokenizer, reader))


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
