"""In place of `triplekit.training.trainer`: it writes a run as that does, with no TensorFlow."""

import dataclasses

import numpy as np

from triplekit.evaluation.seen import SeenFacts
from triplekit.files import write_json
from triplekit.storage import write_arrays


class Trainer:
    """Its weights hold the seed and the threshold, so that a mix of two models shows."""

    def __init__(self, plan, run, is_resumed):
        self.plan = plan
        self.run = run

    def fit(self):
        seed = self.plan.recipe.seed
        if not self.run.facts_path.exists():
            with self.run.changing() as new:
                new.write_config(self.plan.config)
                new.write_tokenizer(self.plan.tokenizer)
                new.write_facts(SeenFacts.of(self.plan.corpus.train))
        self.run.logs_path.mkdir(exist_ok=True)
        (self.run.logs_path / f"events.out.tfevents.{seed}").write_text("events")
        write_arrays(self.run.checkpoint_path, {"step": np.array(1)})
        save_model(self.run, self.plan.config, seed, 0.25)
        metrics = {"finished": True, "best_epoch": 1, "dev": {"f1": 1.0}, "seed": seed}
        write_json(self.run.metrics_path, metrics)
        return metrics


def save_model(run, config, seed, threshold):
    with run.changing() as new:
        write_arrays(new.weights_path, {"seed": np.array(seed), "threshold": np.array(threshold)})
        new.write_config(dataclasses.replace(config, threshold=threshold))
