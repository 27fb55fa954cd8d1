"""Times both networks with BERT-base on Keras' JAX backend, beside the bare encoder in PyTorch.

    python benchmarks/gpu.py save FOLDER --dataset webnlg    # where triplekit is installed
    python benchmarks/gpu.py time FOLDER                     # needs JAX, torch and transformers

Weights are random, so nothing is downloaded, and TensorFlow is not needed. Inference is the part
that is compiled, the packed encoder and the heads' products: the decoder has dynamic shapes and
runs on TensorFlow only. Eager PyTorch reads the same windows with no head, which favours it.
"""

import argparse
import functools
import itertools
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

from triplekit.inference.batching import make_batches
from triplekit.inference.shapes import Shapes
from triplekit.models import MODEL_PACKAGES
from triplekit.recipe import Recipe
from triplekit.storage import RunFolder
from triplekit.text.packing import pad_windows

REPEATS = 3


def save(folder, dataset, backbone, steps):
    """The first training batches of each model."""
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


def load_batches(folder):
    by_step = defaultdict(dict)
    for key, array in np.load(folder / "batches.npz").items():
        step, name = key.split("/")
        by_step[step][name] = array
    return list(by_step.values())


def windows_of(batches, repeats=1):
    windows = []
    for batch in batches:
        rows = zip(batch["token_ids"], batch["padding_mask"], strict=True)
        windows += [ids[mask > 0].tolist() for ids, mask in rows if mask.any()]
    return windows * repeats


def padded(windows):
    token_ids, padding_mask = pad_windows(windows, (len(windows), max(map(len, windows))))
    return {"token_ids": token_ids, "padding_mask": padding_mask}


def rate(run, batches):
    """Windows a second: the median of a few passes, after one that compiles."""
    run(batches)
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        run(batches)
        seconds.append(time.perf_counter() - start)
    return sum(int(batch["padding_mask"][:, 0].sum()) for batch in batches) / statistics.median(
        seconds
    )


def time_keras(folder, repeats):
    os.environ["KERAS_BACKEND"] = "jax"
    import jax
    import keras

    from triplekit.backbones.building import build_backbone
    from triplekit.modeling.blocks import plain_product
    from triplekit.modeling.packed import PackedNetwork
    from triplekit.modeling.rows import pack
    from triplekit.modeling.weights import build_network
    from triplekit.training.optimizer import build_optimizer

    keras.config.set_dtype_policy("mixed_bfloat16")
    config = RunFolder(folder).read_config()
    recipe = Recipe.from_saved(config.training["settings"])
    network = build_network(config, build_backbone(config.backbone, recipe.backbone_dropout))
    packed = PackedNetwork(network)
    packed.compile(optimizer=build_optimizer(network, recipe, steps_per_epoch=100))

    def train(batches):
        pairs = ((batch, batch) for batch in batches)  # Each holds its inputs and its targets.
        packed.fit(pairs, steps_per_epoch=len(batches), shuffle=False, verbose=0)

    @jax.jit
    def encode(values, rows):
        with keras.StatelessScope(list(zip(network.weights, values, strict=True))):
            encoder = network.encoder
            block = encoder.block_function(plain_product)
            tokens = encoder.embed(rows, training=False)
            tokens = encoder.run_blocks(tokens, rows, False, encoder.block_weights(), block)
            return network.project_tokens(tokens)

    def infer(batches):
        values = [variable.value for variable in network.weights]
        jax.block_until_ready([encode(values, batch["rows"]) for batch in batches])

    training = load_batches(folder)
    shapes = Shapes.of(config.backbone, config.windowing.max_length, on_gpu=True)
    inference = [
        {"rows": pack(batch.token_ids, batch.layout), "padding_mask": batch.padding_mask}
        for _, batch in make_batches(windows_of(training, repeats), shapes)
    ]
    return {
        "device": jax.devices()[0].device_kind,
        "training": rate(train, training),
        "inference": rate(infer, inference),
    }


def time_pytorch(folder, repeats):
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

    saved = load_batches(folder)
    by_length = sorted(windows_of(saved, repeats), key=len)
    inference = [padded(each) for each in itertools.batched(by_length, 512, strict=False)]
    # As many steps as ours, each with windows of about one length.
    steps = np.array_split(np.arange(0, len(by_length), repeats), len(saved))
    training = [padded([by_length[index] for index in step]) for step in steps]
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
        "--repeats", type=int, default=10, help="for time: how often inference reads each window"
    )
    parser.add_argument(
        "--only", choices=("pytorch", *MODEL_PACKAGES), help="time one contender, in this process"
    )
    arguments = parser.parse_args()
    if arguments.action == "save":
        save(arguments.folder, arguments.dataset, arguments.backbone, arguments.steps)
    elif arguments.only == "pytorch":
        print("pytorch", json.dumps(time_pytorch(arguments.folder / "tdeer", arguments.repeats)))
    elif arguments.only:
        print(
            arguments.only,
            json.dumps(time_keras(arguments.folder / arguments.only, arguments.repeats)),
        )
    else:
        # Each in a process of its own, with the device to itself.
        for contender in (
            "pytorch",
            *MODEL_PACKAGES,
        ):
            subprocess.run([sys.executable, *sys.argv, "--only", contender], check=True)


if __name__ == "__main__":
    main()
