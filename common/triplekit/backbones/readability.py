"""Whether a backbone's tokenizer can read the training data."""

import random
from collections.abc import Sequence

from triplekit.errors import InputError
from triplekit.records import Record
from triplekit.text.tokenizer import Tokenizer

# docs/backbones.md has the shares that ordinary and unreadable corpora reach.
_MOST_UNKNOWN = 0.2
_SAMPLE_SIZE = 500
_ALTERNATIVES = {
    "FacebookAI/xlm-roberta-base": "100 languages",
    "google-bert/bert-base-chinese": "Chinese",
    "lstm": "any script, learned from your data alone",
}


def require_readable(records: Sequence[Record], tokenizer: Tokenizer, backbone: str) -> None:
    """Refuses data of which a model would see too little to learn from.

    Args:
        records: The training data.
        tokenizer: The backbone's tokenizer.
        backbone: The backbone's name.
    """
    in_texts, in_entities = unknown_shares(records, tokenizer)
    if max(in_texts, in_entities) <= _MOST_UNKNOWN:
        return
    alternatives = [
        f"  --backbone {name} ({scope})"
        for name, scope in _ALTERNATIVES.items()
        if name != backbone.partition("@")[0]
    ]
    cause = (
        f"The backbone {backbone} cannot read the training data: its tokenizer does not know "
        f"{in_texts:.0%} of the characters in the texts, and {in_entities:.0%} of those in the "
        "entities. Start from a backbone that knows the language:"
    )
    raise InputError("\n".join([cause, *alternatives]))


def unknown_shares(records: Sequence[Record], tokenizer: Tokenizer) -> tuple[float, float]:
    """The share of letters and digits that lie in unknown tokens: of texts, and of entities.

    Characters are counted, since one unknown token can stand for a whole word or clause. Emoji and
    other symbols count for nothing.

    Args:
        records: Labelled texts. Of a large corpus, a fixed random sample is read.
        tokenizer: The tokenizer to judge.
    """
    sample = random.Random(0).sample(records, min(len(records), _SAMPLE_SIZE))
    texts = [record.text for record in sample]
    entities = [
        entity.text
        for record in sample
        for triple in record.triples
        for entity in (triple.subject, triple.object)
    ]
    return _unknown_share(texts, tokenizer), _unknown_share(entities, tokenizer)


def _unknown_share(texts: list[str], tokenizer: Tokenizer) -> float:
    unknown = 0
    for tokens in tokenizer.tokenize(texts):
        for token_id, start, end in zip(tokens.ids, tokens.starts, tokens.ends, strict=True):
            if token_id == tokenizer.unknown_id:
                unknown += _letters(tokens.text[start:end])
    return unknown / max(sum(map(_letters, texts)), 1)


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))
