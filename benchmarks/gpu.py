"""Times both networks with BERT-base on Keras' JAX backend, beside the bare encoder in eager PyTorch.

    python benchmarks/gpu.py save FOLDER --dataset webnlg    # where triplekit is installed
    python benchmarks/gpu.py time FOLDER                     # needs JAX, PyTorch and transformers, not TensorFlow

Weights are random, so nothing is downloaded. Inference is the compiled part, the encoder and the heads: the decoder has
dynamic shapes and runs on TensorFlow only. PyTorch runs the same batches without any head, which favours it.
"""

import argparse
import functools
import json
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "common")]

from triplekit.models import MODEL_PACKAGES  # noqa: E402
from triplekit.recipe import Recipe  # noqa: E402
from triplekit.storage import RunFolder  # noqa: E402

REPEATS = 3


def save(folder, dataset, backbone, steps):
    """One epoch's first batches of each model, in as few shapes as a three-epoch run would use."""
    from triplekit.training.corpus import Sources
    from triplekit.training.plan import Request, plan_new_run

    for model in MODEL_PACKAGES:
        plan = plan_new_run(Request(model, Sources(dataset), backbone, None, None, {"epochs": 3}))
        RunFolder(folder / model).write_config(plan.config)
        batches = [
            inputs | targets for inputs, targets in (plan.batches[step] for step in range(steps))
        ]
        arrays = {
            f"{step}/{name}": array
            for step, batch in enumerate(batches)
            for name, array in batch.items()
        }
        np.savez_compressed(folder / model / "batches.npz", **arrays)


def load_batches(folder, rows):
    """The training batches, and the same windows in large batches of one length for inference."""
    by_step = defaultdict(dict)
    for key, array in np.load(folder / "batches.npz").items():
        step, name = key.split("/")
        by_step[step][name] = array
    training = list(by_step.values())
    inference = []
    for length in {batch["token_ids"].shape[1] for batch in training}:
        alike = [batch for batch in training if batch["token_ids"].shape[1] == length]
        ids, mask = (
            np.concatenate([batch[name] for batch in alike])
            for name in ("token_ids", "padding_mask")
        )
        batch = {
            "token_ids": np.resize(ids, (rows, length)),
            "padding_mask": np.resize(mask, (rows, length)),
        }
        inference += [batch] * max(1, round(len(alike) / 2))
    return training, inference


def rate(run, batches):
    """Sentences a second: the median of a few passes, after one that compiles. `run` waits for its device."""
    run(batches)
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        run(batches)
        seconds.append(time.perf_counter() - start)
    return sum(int(batch["padding_mask"][:, 0].sum()) for batch in batches) / statistics.median(
        seconds
    )


def time_keras(folder, rows):
    os.environ["KERAS_BACKEND"] = "jax"
    import jax
    import keras

    from triplekit.backbones.building import build_backbone
    from triplekit.modeling.weights import build_network
    from triplekit.training.optimizer import build_optimizer

    keras.config.set_dtype_policy("mixed_bfloat16")
    config = RunFolder(folder).read_config()
    recipe = Recipe.from_saved(config.training["settings"])
    network = build_network(config, build_backbone(config.backbone, recipe.backbone_dropout))
    network.compile(optimizer=build_optimizer(network, recipe, steps_per_epoch=100))

    def train(batches):
        pairs = (
            (
                {name: b[name] for name in network.input},
                {name: b[name] for name in ("triples", "entities")},
            )
            for b in batches
        )
        network.fit(pairs, steps_per_epoch=len(batches), shuffle=False, verbose=0)

    @jax.jit
    def encode(values, token_ids, padding_mask):
        with keras.StatelessScope(list(zip(network.weights, values, strict=True))):
            return network.encode(token_ids, padding_mask)

    def infer(batches):
        values = [variable.value for variable in network.weights]
        for batch in batches:
            encoded = encode(values, batch["token_ids"], batch["padding_mask"])
        jax.block_until_ready(encoded)

    training, inference = load_batches(folder, rows)
    return {
        "device": jax.devices()[0].device_kind,
        "training": rate(train, training),
        "inference": rate(infer, inference),
    }


def time_pytorch(folder, rows):
    import torch
    import transformers

    device = "cuda" if torch.cuda.is_available() else "cpu"
    sizes = RunFolder(folder).read_config().backbone
    config = transformers.BertConfig(
        vocab_size=sizes["vocabulary_size"],
        hidden_size=sizes["hidden_dim"],
        num_hidden_layers=sizes["num_layers"],
        num_attention_heads=sizes["num_heads"],
        intermediate_size=sizes["intermediate_dim"],
    )
    encoder = transformers.BertModel(config, add_pooling_layer=False).to(device)
    optimizer = torch.optim.AdamW(encoder.parameters(), 6e-5, fused=True)

    def run(batches, is_training):
        encoder.train(is_training)
        for batch in batches:
            ids, mask = (
                torch.from_numpy(batch[name]).to(device).long()
                for name in ("token_ids", "padding_mask")
            )
            with torch.set_grad_enabled(is_training), torch.autocast(device, torch.bfloat16):
                loss = encoder(ids, mask).last_hidden_state[..., 0].mean()
            if is_training:
                loss.backward()
                torch.nn.utils.clip_grad_norm_(encoder.parameters(), 1.0)
                optimizer.step()
                optimizer.zero_grad()
        loss.item()

    training, inference = load_batches(folder, rows)
    return {
        "device": torch.cuda.get_device_name() if device == "cuda" else "cpu",
        "training": rate(functools.partial(run, is_training=True), training),
        "inference": rate(functools.partial(run, is_training=False), inference),
    }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=("save", "time"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dataset", default="webnlg")
    parser.add_argument("--backbone", help="for save: another BERT, to try the benchmark on a CPU")
    parser.add_argument(
        "--steps", type=int, default=100, help="for save: the number of training batches"
    )
    parser.add_argument(
        "--rows", type=int, default=256, help="for time: windows in a batch of inference"
    )
    parser.add_argument(
        "--only", choices=("pytorch", *MODEL_PACKAGES), help="time one contender, in this process"
    )
    arguments = parser.parse_args()
    if arguments.action == "save":
        save(arguments.folder, arguments.dataset, arguments.backbone, arguments.steps)
    elif arguments.only == "pytorch":
        print("pytorch", json.dumps(time_pytorch(arguments.folder / "tdeer", arguments.rows)))
    elif arguments.only:
        print(
            arguments.only,
            json.dumps(time_keras(arguments.folder / arguments.only, arguments.rows)),
        )
    else:
        for contender in (
            "pytorch",
            *MODEL_PACKAGES,
        ):  # Each in a process of its own, with the device to itself.
            subprocess.run([sys.executable, *sys.argv, "--only", contender], check=True)


if __name__ == "__main__":
    main()
