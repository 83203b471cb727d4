from dataclasses import dataclass

from diin_data.featurisers.words import WordFeaturiser
from diin_data.reading.pairs import Sentence
from diin_data.text.parses import Leaves, parsed_leaves
from diin_data.text.tokenizer import Words, tokenize


@dataclass(frozen=True, kw_only=True)
class TreebankFeaturiser(WordFeaturiser):
    """Penn Treebank tokens: from the corpus's parse if a sentence has one, else from its text."""

    feature_flags = {"chars": "chars", "tags": "tags", "exact_match": "match"}

    ignore_parses: bool = False

    def tokens(self, sentence: Sentence) -> Words:
        leaves = self.leaves(sentence)
        return leaves.tokens if leaves else tokenize(sentence.text)

    def leaves(self, sentence: Sentence) -> Leaves | None:
        return None if self.ignore_parses or not sentence.parse else parsed_leaves(sentence)
