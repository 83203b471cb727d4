"""A `transformers` tokenizer as a featuriser."""

import re
import threading
from collections.abc import Sequence

import numpy as np
from transformers import BatchEncoding, PretrainedConfig, PreTrainedTokenizerBase

from diin_data.featurisers import Arrays
from diin_data.featurisers.base import cleaned, plain_words
from diin_data.reading.pairs import Pair, Sentence
from diin_data.text.familiarity import PieceFamiliarity

INPUTS = ("input_ids", "token_type_ids", "attention_mask")
_USUAL_POSITIONS = 512
_RESERVED_POSITIONS = 2  # RoBERTa's first token has position 2


class HubFeaturiser:
    clean_text = True

    def __init__(self, tokenizer: PreTrainedTokenizerBase, config: PretrainedConfig) -> None:
        self._tokenizer = tokenizer
        self._tokenizing = threading.Lock()  # each call changes the tokenizer's settings
        self.length = _length(config, tokenizer)
        self._familiarity = PieceFamiliarity(tokenizer.get_vocab().__contains__)
        specials = (token for token in tokenizer.all_special_tokens if len(token) > 1)
        self._special = re.compile("|".join(map(re.escape, specials)) or "(?!)")

    def __call__(self, pairs: Sequence[Pair]) -> Arrays:
        encoded = self._encode(pairs, truncation=True, max_length=self.length, padding=True)
        features = {name: np.array(encoded[name]) for name in INPUTS if name in encoded}
        tokens = features["attention_mask"].sum(axis=1)
        cropped = tokens == self.length
        for index in np.flatnonzero(cropped).tolist():  # it may have fitted exactly
            cropped[index] = len(self._encode([pairs[index]])["input_ids"][0]) > self.length
        is_unknown = features["input_ids"] == self._tokenizer.unk_token_id
        unknown = (is_unknown * features["attention_mask"]).sum(axis=1)
        return features | {"cropped": cropped, "tokens": tokens, "unknown_tokens": unknown}

    def count_tokens(self, sentence: Sentence) -> int:
        with self._tokenizing:
            return len(
                self._tokenizer.tokenize(self._as_text(plain_words(sentence)), verbose=False)
            )

    def max_premise_tokens(self, hypothesis: Sentence) -> int:
        """The two sentences share the length. Truncation leaves each at least half of it."""
        both = self.length - self._tokenizer.num_special_tokens_to_add(pair=True)
        return max(both - self.count_tokens(hypothesis), both // 2)

    def is_mostly_unknown(self, pair: Pair) -> bool:
        sides = map(plain_words, (pair.premise, pair.hypothesis))
        return any(map(self._familiarity.is_mostly_unknown, sides))

    def fingerprint(self) -> tuple[int, dict[str, int]]:
        with self._tokenizing:
            return self.length, self._tokenizer.get_vocab()

    def _as_text(self, text: str) -> str:
        """Breaks up a special token, since SentencePiece finds one even when told not to."""
        return self._special.sub(lambda found: f"{found[0][0]} {found[0][1:]}", text)

    def _encode(self, pairs: Sequence[Pair], **options: int) -> BatchEncoding:
        seen = [(p.premise, p.hypothesis) for p in (cleaned(pair, {}) for pair in pairs)]
        texts = ([self._as_text(pair[side].text) for pair in seen] for side in (0, 1))
        with self._tokenizing:
            return self._tokenizer(*texts, return_attention_mask=True, verbose=False, **options)


def _length(config: PretrainedConfig, tokenizer: PreTrainedTokenizerBase) -> int:
    """The most tokens of a pair. A tokenizer that has no limit gives a huge number."""
    positions = getattr(config, "max_position_embeddings", None) or 0
    positions = positions if positions > 0 else _USUAL_POSITIONS
    limit = tokenizer.model_max_length
    return int(limit if limit <= positions else positions - _RESERVED_POSITIONS)
