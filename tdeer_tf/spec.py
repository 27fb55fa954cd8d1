"""How TDEER joins triplekit."""

import tdeer_tf
from tdeer_tf.config import TDEERConfig, paper_settings
from tdeer_tf.negatives import query_limit, sample_queries
from tdeer_tf.tagging import recoverable
from triplekit.models import ModelSpec

SPEC = ModelSpec(
    TDEERConfig, paper_settings, lambda: tdeer_tf.TDEER, sample_queries, query_limit, recoverable
)
