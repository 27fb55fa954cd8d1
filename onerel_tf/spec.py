"""How OneRel joins triplekit."""

import onerel_tf
from onerel_tf.config import OneRelConfig, paper_settings
from onerel_tf.negatives import pair_limit, sample_pairs
from onerel_tf.tagging import recoverable
from triplekit.models import ModelSpec

SPEC = ModelSpec(
    OneRelConfig, paper_settings, lambda: onerel_tf.OneRel, sample_pairs, pair_limit, recoverable
)
