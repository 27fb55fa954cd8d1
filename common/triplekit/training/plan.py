"""Everything that a run will do, worked out from the request without importing Keras."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from triplekit.backbones import pretrained
from triplekit.backbones.checkpoint import find_checkpoint
from triplekit.backbones.readability import require_readable
from triplekit.backbones.vocabulary import describe_lstm
from triplekit.data.datasets import NAMES
from triplekit.data.relation_list import read_relation_list
from triplekit.errors import InputError
from triplekit.hardware import find_device
from triplekit.ledger import Ledger
from triplekit.models import model_spec
from triplekit.recipe import LSTM, RECIPES, Recipe, default_backbone
from triplekit.settings import Settings, flag
from triplekit.storage import RunConfig, RunFolder
from triplekit.text.examples import ExampleSet, make_examples
from triplekit.text.tokenizer import Tokenizer
from triplekit.training.batches import Batches
from triplekit.training.corpus import Corpus, Sources, read_corpus

_MACHINE_SETTINGS = ("all_gpus", "mixed_precision", "xla", "checkpoint_seconds")


@dataclass(frozen=True)
class Request:
    """What the user asked for. None leaves a choice open, and `settings` holds only those given."""

    model: str | None
    sources: Sources
    backbone: str | None
    recipe: str | None
    init_from: str | None
    settings: dict[str, Any]


@dataclass(frozen=True)
class Plan:
    config: RunConfig
    recipe: Recipe
    tokenizer: Tokenizer
    corpus: Corpus
    batches: Batches
    ledger: Ledger


def plan_new_run(request: Request) -> Plan:
    if request.model is None:
        raise InputError("Choose a model with --model tdeer or --model onerel.")
    source = RunFolder(request.init_from) if request.init_from else None
    earlier = source.read_config() if source else None
    recipe, model_config = _settings(request, request.model, earlier)
    ledger = Ledger()
    corpus = read_corpus(request.sources, recipe, ledger)
    if source and earlier:
        source.require_weights()
        name = earlier.training["backbone"]
        revision = earlier.training.get("backbone_revision")
        backbone = earlier.backbone
        tokenizer = source.read_tokenizer()
        if _absolute(request.backbone) not in (None, name):
            raise InputError(f"--init-from brings its own backbone, {name}. Leave --backbone out.")
    else:
        name = request.backbone or default_backbone(request.sources.dataset)
        if name == LSTM:
            revision = None
            texts = (record.text for record in corpus.train)
            backbone, tokenizer = describe_lstm(texts, recipe.word_vectors)
        else:
            revision = find_checkpoint(name).revision
            backbone = pretrained.describe(name)
            tokenizer = pretrained.load_tokenizer(name)
    if recipe.word_vectors and (name != LSTM or earlier):
        raise InputError(
            "--word-vectors starts a new LSTM. Give --backbone lstm, and no --init-from."
        )
    if recipe.max_length > (limit := backbone["max_sequence_length"]):
        if "max_length" in request.settings:
            raise InputError(
                f"--max-length {recipe.max_length} is more than the {limit} tokens "
                f"that {name} can read."
            )
        recipe = dataclasses.replace(recipe, max_length=limit)
    if name != LSTM:  # It learns to read unknown words.
        require_readable(corpus.train, tokenizer, name)
    data = _examples(corpus, tokenizer, recipe, ledger, _listed_relations(recipe.relations, corpus))
    lengths = [len(example.token_ids) for example in data.examples]
    recipe = recipe.fitted_to(lengths, backbone, find_device().is_gpu)
    training = {
        "sources": _absolute_sources(request.sources),
        "data_fingerprint": corpus.fingerprint(),
        "backbone": _absolute(name),
        "backbone_revision": revision,
        "init_from": _absolute(request.init_from),
        "recipe": request.recipe or "default",
        "settings": dataclasses.asdict(recipe),
    }
    config = RunConfig(
        model=request.model,
        model_config=model_config,
        backbone=backbone,
        threshold=recipe.threshold or 0.5,
        training=training,
        **vars(data.schema),
    )
    return Plan(config, recipe, tokenizer, corpus, Batches(data.examples, config, recipe), ledger)


def check_request(request: Request) -> None:
    """The checks of `plan_new_run` that need no data: the settings, and the backbone."""
    assert request.model and request.backbone
    _settings(request, request.model, None)
    if request.backbone != LSTM:
        pretrained.describe(request.backbone)


def plan_resumed_run(request: Request, run: RunFolder) -> Plan:
    """The recorded plan. The data may have moved, but not changed.

    Only the settings that describe the machine may differ from the recorded ones.
    """
    config = run.read_config()
    training = config.training
    on_this_machine = {
        name: value for name, value in request.settings.items() if name in _MACHINE_SETTINGS
    }
    recipe = dataclasses.replace(Recipe.from_saved(training["settings"]), **on_this_machine)
    recorded = {"model": config.model, **training, **vars(recipe), **vars(config.model_config)}
    given = {
        "model": request.model,
        "backbone": _absolute(request.backbone),
        "recipe": request.recipe,
        "init_from": _absolute(request.init_from),
        **request.settings,
    }
    advice = f"To train on from its weights in a new run, use --init-from {run.path}."
    for name, value in given.items():
        if value is not None and value != recorded.get(name):
            raise InputError(
                f"{run.path} was started with {flag(name)} {recorded.get(name)}, "
                f"not {value}. {advice}"
            )
    sources = request.sources if request.sources != Sources() else Sources(**training["sources"])
    ledger, tokenizer = Ledger(), run.read_tokenizer()
    corpus = read_corpus(sources, recipe, ledger)
    if corpus.fingerprint() != training["data_fingerprint"]:
        raise InputError(
            f"The training or dev data is not what {run.path} was started with. {advice}"
        )
    examples = make_examples(corpus.train, tokenizer, recipe, ledger, schema=config.schema).examples
    return Plan(config, recipe, tokenizer, corpus, Batches(examples, config, recipe), ledger)


def _settings(request: Request, model: str, earlier: RunConfig | None) -> tuple[Recipe, Settings]:
    spec = model_spec(model)
    if request.recipe not in (None, *RECIPES):
        raise InputError(f"--recipe is one of {', '.join(RECIPES)}, not {request.recipe!r}.")
    values = (
        spec.paper_settings(request.sources.dataset, request.backbone)
        if request.recipe == "paper"
        else {}
    )
    if earlier and earlier.model == model and request.recipe is None:
        values = dataclasses.asdict(earlier.model_config)
    values |= request.settings
    if unknown := values.keys() - Recipe.names() - spec.config_type.names():
        raise InputError(f"{model} has no setting {flag(min(unknown))}. See train --help.")
    shared = {name: values.pop(name) for name in Recipe.names() & values.keys()}
    return Recipe(**shared), spec.config_type(**values)


def _listed_relations(path: str | None, corpus: Corpus) -> list[str] | None:
    if path is None:
        return None
    listed = read_relation_list(path)
    known = set(listed)
    for record in corpus.train:
        if unlisted := {triple.relation for triple in record.triples} - known:
            raise InputError(
                f"{record.place}: the relation {min(unlisted)!r} is not in {path}. Add it there."
            )
    return listed


def _examples(
    corpus: Corpus,
    tokenizer: Tokenizer,
    recipe: Recipe,
    ledger: Ledger,
    relations: list[str] | None,
) -> ExampleSet:
    data = make_examples(corpus.train, tokenizer, recipe, ledger, relations)
    if not any(example.triples for example in data.examples):
        raise InputError("\n".join(["The training data has no usable triple.", *ledger.summary()]))
    return data


def _absolute(name: str | None) -> str | None:
    """Paths are recorded in full, so that --resume works from any folder."""
    return str(Path(name).resolve()) if name and name != LSTM and Path(name).exists() else name


def _absolute_sources(sources: Sources) -> dict[str, str | None]:
    paths = {split: _absolute(name) for split, name in dataclasses.asdict(sources).items()}
    return {**paths, "dataset": sources.dataset} if sources.dataset in NAMES else paths
