"""The features that DIIN and KIM give each treebank token."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diin_data import nltk_data
from diin_data.errors import InputError
from diin_data.featurisers.base import (
    Arguments,
    Arrays,
    ArraySpec,
    Featuriser,
    TokenFeaturiser,
    Tokens,
)
from diin_data.featurisers.words import TreebankFeaturiser
from diin_data.reading.names import SENTENCES
from diin_data.reading.pairs import Pair, Sentence
from diin_data.text.matching import exact_matches, spelling_matches
from diin_data.text.relations import lemma, relation
from diin_data.text.tagger import REACH, english_tagger
from diin_data.text.tokenizer import Words
from diin_data.vocabulary import FIRST_ID, PADDING, UNKNOWN

# In the order of the original's columns, which start with one for unknown tags.
_TAGS = (
    "<unknown> WP$ RBS SYM WRB IN VB POS TO : -RRB- $ MD JJ # CD `` JJR NNP '' LS VBP VBD FW RBR"
    " JJS DT VBG RP NNS RB PDT PRP$ . XX NNPS UH EX NN WDT VBN VBZ CC , -LRB- PRP WP"
).split()
TAG_IDS = {tag: index for index, tag in enumerate(_TAGS, 1)}  # 0 is padding, 1 unknown
_SIDE_PAIRS = (SENTENCES, SENTENCES[::-1])


@dataclass(frozen=True, kw_only=True)
class Characters(TokenFeaturiser):
    name: str = "chars"
    chars_per_word: int = 16

    def inputs(self, owner: Featuriser) -> dict[str, ArraySpec]:
        smallest_type = np.min_scalar_type(FIRST_ID + len(owner.vocabulary.characters))
        return owner.per_token(self.name, smallest_type, self.chars_per_word)

    def model_arguments(self, owner: Featuriser) -> Arguments:
        count = FIRST_ID + len(owner.vocabulary.characters)
        return {"char_count": count, "chars_per_word": self.chars_per_word}

    def fill(self, owner: Featuriser, pairs: Sequence[Pair], tokens: Tokens, out: Arrays) -> None:
        """Spells each distinct token once."""
        find, width = owner.vocabulary.character_ids.get, self.chars_per_word
        for side, sentences in tokens.items():
            array, numbers = out[f"{side}_chars"], {"": PADDING}
            token_numbers = np.zeros(array.shape[:2], int)
            kept = (sentence[: owner.length] for sentence in sentences)
            rows = ([numbers.setdefault(token, len(numbers)) for token in row] for row in kept)
            owner.fill_rows(token_numbers, rows)
            spellings = [
                [find(c, UNKNOWN) for c in token[:width]] + [PADDING] * (width - len(token))
                for token in numbers
            ]
            array[:] = np.array(spellings, array.dtype)[token_numbers]


@dataclass(frozen=True, kw_only=True)
class Tags(TokenFeaturiser):
    """Parts of speech: from the corpus's parse where a sentence has one, else from a tagger."""

    dtype = np.uint8
    name: str = "tags"

    @property
    def nltk_resources(self) -> list[str]:
        return [nltk_data.TAGGER]

    def model_arguments(self, owner: Featuriser) -> Arguments:
        return {"tag_count": len(TAG_IDS)}

    def names(self, owner: TreebankFeaturiser, sentences: Sequence[Sentence]) -> list[Words]:
        """The tags of each sentence's first `length` tokens."""
        leaves = {sentence: owner.leaves(sentence) for sentence in sentences}
        tags = {sentence: parsed.tags for sentence, parsed in leaves.items() if parsed}
        if raw := [sentence for sentence in leaves if sentence not in tags]:
            needed = [owner.tokens(sentence)[: owner.length + REACH] for sentence in raw]
            tags.update(zip(raw, english_tagger()(needed), strict=True))
        return [tags[sentence][: owner.length] for sentence in sentences]

    def fill(self, owner: Featuriser, pairs: Sequence[Pair], tokens: Tokens, out: Arrays) -> None:
        if not isinstance(owner, TreebankFeaturiser):
            raise InputError("the feature tags needs tokenizer=treebank")
        for side in SENTENCES:
            names = self.names(owner, [getattr(pair, side) for pair in pairs])
            ids = ([TAG_IDS.get(tag, UNKNOWN) for tag in row] for row in names)
            owner.fill_rows(out[f"{side}_tags"], ids)


@dataclass(frozen=True, kw_only=True)
class ExactMatch(TokenFeaturiser):
    dtype = np.uint8
    name: str = "match"
    match_by: str = "meaning"

    @property
    def nltk_resources(self) -> list[str]:
        return [nltk_data.WORDNET] if self.match_by == "meaning" else []

    def model_arguments(self, owner: Featuriser) -> Arguments:
        return {"exact_match": True}

    def flags(self, tokens: Tokens) -> dict[str, list[list[bool]]]:
        """As in the original, tokens match before the sentences are cropped."""
        matches = exact_matches if self.match_by == "meaning" else spelling_matches
        flags = list(map(matches, *(tokens[side] for side in SENTENCES)))
        return {side: [pair[index] for pair in flags] for index, side in enumerate(SENTENCES)}

    def fill(self, owner: Featuriser, pairs: Sequence[Pair], tokens: Tokens, out: Arrays) -> None:
        for side, flags in self.flags(tokens).items():
            owner.fill_rows(out[f"{side}_match"], flags)


@dataclass(frozen=True, kw_only=True)
class Relations(TokenFeaturiser):
    """WordNet's `relation` of each token to each token of the other sentence."""

    name: str = "relations"

    @property
    def nltk_resources(self) -> list[str]:
        return [nltk_data.WORDNET]

    def inputs(self, owner: Featuriser) -> dict[str, ArraySpec]:
        return {
            f"{own}_relations": ArraySpec((owner.length,) * 2, np.uint8, (own, other), True)
            for own, other in _SIDE_PAIRS
        }

    def model_arguments(self, owner: Featuriser) -> Arguments:
        return {}  # KIM reads the array by itself

    def fill(self, owner: Featuriser, pairs: Sequence[Pair], tokens: Tokens, out: Arrays) -> None:
        for row in range(len(pairs)):
            lemmas = {s: list(map(lemma, tokens[s][row][: owner.length])) for s in SENTENCES}
            for own, other in _SIDE_PAIRS:
                matrix, others = out[f"{own}_relations"][row], lemmas[other]
                for index, a in enumerate(lemmas[own]):
                    if a:
                        matrix[index, : len(others)] = [relation(a, b) if b else 0 for b in others]
