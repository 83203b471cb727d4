from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from preprocessing import nltk_data
from preprocessing.featurisers.base import Arrays, ArraySpec, Tokens
from preprocessing.featurisers.words import WordFeaturiser
from preprocessing.reading.columns import SENTENCES
from preprocessing.reading.pairs import Pair, Sentence
from preprocessing.text.matching import exact_matches, spelling_matches
from preprocessing.text.parses import Leaves, parsed_leaves
from preprocessing.text.tagger import REACH, english_tagger
from preprocessing.text.tokenizer import Words, tokenize
from preprocessing.vocabulary import FIRST_ID, PADDING, UNKNOWN

# In the order of the original's columns, which start with one for unknown tags.
_TAGS = (
    "<unknown> WP$ RBS SYM WRB IN VB POS TO : -RRB- $ MD JJ # CD `` JJR NNP '' LS VBP VBD FW RBR"
    " JJS DT VBG RP NNS RB PDT PRP$ . XX NNPS UH EX NN WDT VBN VBZ CC , -LRB- PRP WP"
).split()
TAG_IDS = {tag: index for index, tag in enumerate(_TAGS, 1)}  # 0 is padding, 1 unknown


@dataclass(frozen=True, kw_only=True)
class TreebankFeaturiser(WordFeaturiser):
    """Penn Treebank tokens, each with its characters, its tag and its exact-match flag.

    Tokens and tags come from the corpus's parse where a sentence has one, and else from its text.
    """

    ignore_parses: bool = False
    chars: bool = False
    chars_per_word: int = 16
    tags: bool = False
    exact_match: bool = False
    match_by: str = "meaning"

    @property
    def matches_by_meaning(self) -> bool:
        return self.exact_match and self.match_by == "meaning"

    @property
    def nltk_resources(self) -> list[str]:
        return [nltk_data.TAGGER] * self.tags + [nltk_data.WORDNET] * self.matches_by_meaning

    @property
    def model_arguments(self) -> dict[str, Any]:
        return super().model_arguments | {
            "char_count": (FIRST_ID + len(self.vocabulary.characters)) * self.chars,
            "chars_per_word": self.chars_per_word * self.chars,
            "tag_count": len(TAG_IDS) * self.tags,
            "exact_match": self.exact_match,
        }

    @property
    def inputs(self) -> dict[str, ArraySpec]:
        specs = super().inputs
        if self.chars:
            smallest_type = np.min_scalar_type(FIRST_ID + len(self.vocabulary.characters))
            specs |= self.per_token("chars", smallest_type, self.chars_per_word)
        if self.tags:
            specs |= self.per_token("tags", np.uint8)
        if self.exact_match:
            specs |= self.per_token("match", np.uint8)
        return specs

    def tokens(self, sentence: Sentence) -> Words:
        leaves = self._leaves(sentence)
        return leaves.tokens if leaves else tokenize(sentence.text)

    def tag_names(self, sentences: Sequence[Sentence]) -> list[Words]:
        """The tags of each sentence's first `length` tokens."""
        leaves = {sentence: self._leaves(sentence) for sentence in sentences}
        tags = {sentence: parsed.tags for sentence, parsed in leaves.items() if parsed}
        if raw := [sentence for sentence in leaves if sentence not in tags]:
            needed = [tokenize(sentence.text)[: self.length + REACH] for sentence in raw]
            tags.update(zip(raw, english_tagger()(needed), strict=True))
        return [tags[sentence][: self.length] for sentence in sentences]

    def match_flags(self, tokens: Tokens) -> dict[str, list[list[bool]]]:
        """As in the original, tokens match before the sentences are cropped."""
        matches = exact_matches if self.matches_by_meaning else spelling_matches
        flags = list(map(matches, *(tokens[side] for side in SENTENCES)))
        return {side: [pair[index] for pair in flags] for index, side in enumerate(SENTENCES)}

    def compute(self, pairs: Sequence[Pair], tokens: Tokens, arrays: Arrays) -> None:
        super().compute(pairs, tokens, arrays)
        for side in SENTENCES:
            if self.chars:
                self._fill_characters(arrays[f"{side}_chars"], tokens[side])
            if self.tags:
                names = self.tag_names([getattr(pair, side) for pair in pairs])
                ids = ([TAG_IDS.get(tag, UNKNOWN) for tag in row] for row in names)
                self.fill_rows(arrays[f"{side}_tags"], ids)
        if self.exact_match:
            for side, flags in self.match_flags(tokens).items():
                self.fill_rows(arrays[f"{side}_match"], flags)

    def _leaves(self, sentence: Sentence) -> Leaves | None:
        return None if self.ignore_parses or not sentence.parse else parsed_leaves(sentence)

    def _fill_characters(self, array: np.ndarray, sentences: Sequence[Sequence[str]]) -> None:
        """Spells each distinct token once."""
        numbers = {"": PADDING}
        token_numbers = np.zeros(array.shape[:2], int)
        rows = ([numbers.setdefault(t, len(numbers)) for t in s[: self.length]] for s in sentences)
        self.fill_rows(token_numbers, rows)
        find, width = self.vocabulary.character_ids.get, self.chars_per_word
        spellings = [
            [find(c, UNKNOWN) for c in token[:width]] + [PADDING] * (width - len(token))
            for token in numbers
        ]
        array[:] = np.array(spellings, array.dtype)[token_numbers]
