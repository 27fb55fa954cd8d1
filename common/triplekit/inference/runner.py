"""A network as one TensorFlow function, from a packed batch to token triples."""

from collections.abc import Callable, Iterable
from typing import Any

import keras
import tensorflow as tf

from triplekit.inference.batching import Arrays, Batch
from triplekit.modeling.blocks import BlockWeights
from triplekit.modeling.narrow import FOR_PREDICTION
from triplekit.modeling.network import Tensors, TripleNetwork
from triplekit.modeling.rows import Rows, find_cells, pack, unpack
from triplekit.modeling.selection import has_stronger_twin
from triplekit.run_config import RunConfig

TOKENS = tf.TensorSpec((None, None), tf.int32)
_THRESHOLD = tf.TensorSpec((), tf.float32)


def _traced(function: Callable, xla: bool = False) -> Any:
    return tf.function(function, jit_compile=xla, autograph=False)


def prepare_blocks(blocks: Iterable[BlockWeights], precision: str) -> list[BlockWeights]:
    """Each block's float32 weights, as the variables that a `Runner` of `precision` reads."""
    prepare = _traced(FOR_PREDICTION[precision].prepare)
    prepared = (prepare(keras.tree.map_structure(tf.convert_to_tensor, each)) for each in blocks)
    return [keras.tree.map_structure(_constant_variable, each) for each in prepared]


def _constant_variable(value: tf.Tensor) -> tf.Variable:
    return tf.Variable(value, trainable=False)


class Runner:
    """Runs a network's encoder and heads under XLA, in the layout's shape, and then its decoder.

    XLA compiles once for each shape, in a time that grows with the program. So one transformer
    block is compiled, with its weights as arguments, and called for each block.

    Args:
        network: It gives all but the weights of the blocks.
        config: Its run's configuration.
        xla: Whether to use XLA. Only float32 works without it.
    """

    def __init__(self, network: TripleNetwork, config: RunConfig, xla: bool = True) -> None:
        self._network = network
        self._config = config
        self._xla = xla
        self._project = _traced(self._project_rows, xla)
        self._find = _traced(self._find_triples)

    def function(self, blocks: list[BlockWeights], precision: str) -> BatchFunction:
        """The network, with these weights for its blocks.

        Args:
            blocks: From `prepare_blocks`. For float32, the encoder's own variables will also do.
            precision: The precision that they were prepared for.
        """
        encoder = self._network.encoder
        multiply = FOR_PREDICTION[precision].multiply
        compiled_block = _traced(encoder.block_function(multiply), self._xla)

        def run_block(weights: BlockWeights, *arguments: Any) -> tf.Tensor:
            values = keras.tree.map_structure(tf.convert_to_tensor, weights)
            return compiled_block(values, *arguments)

        def run_batch(
            token_ids: tf.Tensor, padding_mask: tf.Tensor, layout: tf.Tensor, threshold: tf.Tensor
        ) -> Tensors:
            rows = pack(token_ids, layout)
            tokens = tf.cast(encoder.embed(rows, training=False), tf.float32)
            tokens = encoder.run_blocks(tokens, rows, False, blocks, run_block)
            return self._find(self._project(tokens, rows), padding_mask, layout, threshold)

        concrete = _traced(run_batch).get_concrete_function(TOKENS, TOKENS, TOKENS, _THRESHOLD)
        return BatchFunction(concrete)

    def _project_rows(self, tokens: tf.Tensor, rows: Rows) -> Tensors:
        tokens = self._network.encoder.finish(tokens, rows)
        return self._network.project_tokens(tokens)

    def _find_triples(
        self, projected: Tensors, padding_mask: tf.Tensor, layout: tf.Tensor, threshold: tf.Tensor
    ) -> Tensors:
        cells = find_cells(layout, padding_mask)
        in_windows = keras.tree.map_structure(lambda each: unpack(each, cells), projected)
        encoded = self._network.combine_tokens(in_windows, padding_mask)
        triples = self._network.find_triples(encoded, padding_mask, threshold)
        triples.setdefault("types", tf.zeros_like(triples["spans"][..., :2]))
        names = self._config.names
        results = {"overflow": triples["overflow"]}
        if self._network.finds_mentions:
            mentions = self._network.find_mentions(encoded)
            one_kind = tf.zeros_like(mentions["spans"][..., 0])
            mentions.setdefault("types", one_kind)
            if names and not names.nested_mentions:
                mentions = _without_twins(mentions, one_kind)
            listed = _listed(mentions, ("spans", "types"))
            results |= {f"mention_{name}": column for name, column in listed.items()}
            results["overflow"] |= mentions["overflow"]
        if names:
            nests = [name in names.nested_relations for name in self._config.relations]
            may_nest = tf.gather(nests, triples["relation"])
            triples = _without_twins(triples, triples["relation"], may_nest)
        return results | _listed(triples, ("spans", "relation", "score", "types"))


def _without_twins(found: Tensors, kind: tf.Tensor, may_nest: tf.Tensor | bool = False) -> Tensors:
    """Empties each slot that repeats a likelier one with other edges, unless such things nest."""
    is_repeat = has_stronger_twin(found["spans"], kind, found["score"]) & tf.logical_not(may_nest)
    return {**found, "score": tf.where(is_repeat, 0.0, found["score"])}


def _listed(found: Tensors, names: Iterable[str]) -> Tensors:
    """[B, K, ...] slots -> the filled ones, [N, ...], with the `window` of each."""
    filled = tf.cast(tf.where(found["score"] > 0), tf.int32)  # [N, window and slot]
    columns = {name: tf.gather_nd(found[name], filled) for name in names}
    return {**columns, "window": filled[:, 0]}


class BatchFunction:
    """A `batching.RunBatch`. The SavedModel calls its `graph`, which takes and gives tensors."""

    def __init__(self, graph: tf.types.experimental.ConcreteFunction) -> None:
        self.graph = graph
        self.variables = list(graph.variables)  # The graph itself holds them only weakly.

    def __call__(self, batch: Batch, threshold: float) -> Arrays:
        tensors = [tf.constant(array) for array in batch]
        results = self.graph(*tensors, tf.constant(threshold, tf.float32))
        return {name: tensor.numpy() for name, tensor in results.items()}
