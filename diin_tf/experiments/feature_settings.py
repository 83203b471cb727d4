"""The settings that decide what a model reads, and the featuriser that follows them."""

import os
from dataclasses import fields
from typing import Annotated, Literal

from pydantic import Field, field_validator

from diin_data.encoders.checkpoint import MINILM, PINNED
from diin_data.featurisers import FEATURES, FEATURISERS, Featuriser, TokenFeaturiser
from diin_data.vocabulary import Vocabulary
from diin_tf.experiments.groups import (
    Count,
    CountOrZero,
    Group,
    Names,
    Positive,
    ignored_if,
    setting,
)

USER_FEATURES: set[str] = set()  # the names that `register_feature` added


class WordSettings(Group):
    """The vocabulary, and the vectors that its words start from."""

    vectors: Literal["glove.840B", "glove.42B", "synthetic", "none"] = setting(
        "glove.840B", "The vectors to use without --vectors; none starts them at random"
    )
    min_count: CountOrZero = setting(
        0, "Apart from extra_words, a word must occur so often in training to get a vector"
    )
    extra_words: CountOrZero = setting(
        100_000, "The vocabulary also takes so many first words of the vectors file"
    )
    word_width: Count = setting(300, "Width of word vectors, if no file gives it")
    train_words: bool = setting(True, "Train the word vectors")
    missing_vectors: Literal["random", "unknown"] = setting(
        "random", "A word without a vector starts at random, or is the all-zero unknown word"
    )
    missing_std: Positive = setting(1.0, "Standard deviation of the random word vectors")
    unit_vectors: bool = setting(False, "Word vectors start at length 1")
    freeze_given_words: bool = setting(False, "Train only the words that the vectors file lacks")

    def ignored(self) -> dict[str, str]:
        unused = ignored_if((not self.train_words, "train_words=false", "freeze_given_words"))
        return super().ignored() | unused


class FeatureSettings(Group):
    """How text becomes arrays. A featuriser's fields take the settings of the same names."""

    tokenizer: str = setting("treebank", f"How text is cut into tokens: {', '.join(FEATURISERS)}")
    ignore_parses: bool = setting(False, "Work from the raw text even where parses exist")
    clean_text: bool = setting(
        False, "Read text without its markup, and entail nothing that the model cannot read"
    )
    hypothesis_only: bool = setting(False, "Hide every premise from the model, for a baseline")
    length: Annotated[int, Field(ge=3, le=2000)] = setting(48, "Tokens kept of a sentence")
    train_length: Count | None = setting(None, "Positions kept in training, markers included")
    long_premise: Literal["crop", "split"] = setting(
        "crop", "In prediction, crop a long premise, or read its most relevant sentences"
    )
    premise_sentences: Count | None = setting(
        None, "The most sentences that split reads at once; none is 2 under crop, else all that fit"
    )
    reads_context: bool = setting(
        False, "The model learns to read a claim after its question and the text above it"
    )
    markers: Literal["none", "start", "both"] = setting(
        "none", "Put <s> before each sentence, or </s> after it too"
    )
    unknown_words: Literal["keep", "skip", "hash", "lower"] = setting(
        "keep",
        "A word outside the vocabulary stays, is left out, or takes one of 100 vectors; lower is as"
        " hash, but first tries the word in lower case",
    )
    doubts_unknown: bool = setting(
        True, "Mark a text of mostly unknown words; with clean_text, it is also never entailed"
    )
    alphabet: Literal["full", "alphanumeric"] = setting("full", "53 or 36 one-hot characters")
    chars: bool = setting(True, "Feature: the characters of each word (treebank only)")
    chars_per_word: Count = setting(16, "Characters kept of a word")
    tags: bool = setting(True, "Feature: part of speech (treebank only)")
    exact_match: bool = setting(True, "Feature: a match in the other sentence (treebank only)")
    match_by: Literal["meaning", "spelling"] = setting(
        "meaning", "Words match by stem or synonym, or else only by their letters, in any case"
    )
    encoder_name: str = setting(MINILM, "A BERT or DeBERTa-v3: a folder, or OWNER/NAME[@REVISION]")
    adapter_rank: CountOrZero = setting(
        0, "Freeze the encoder and train adapters of this rank; 0 trains its layers"
    )
    features: Names = setting((), "Features of your own, by their registered names")

    @field_validator("tokenizer")
    @classmethod
    def _check_tokenizer(cls, name: str) -> str:
        if name not in FEATURISERS:
            raise ValueError(f"it should be one of {', '.join(map(repr, FEATURISERS))}")
        return name

    @field_validator("encoder_name")
    @classmethod
    def _full_path(cls, name: str) -> str:
        """So that a run finds a folder from anywhere."""
        path = os.path.expanduser(name)
        return os.path.abspath(path) if name not in PINNED and os.path.isdir(path) else name

    @field_validator("features")
    @classmethod
    def _check_features(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := set(names) - USER_FEATURES:
            raise ValueError(
                f"the feature {min(unknown)!r} is not registered; import the file that defines it,"
                " with --import FILE or from Python"
            )
        return tuple(dict.fromkeys(names))

    def most_premise_sentences(self) -> int | None:
        """A model that crops has a paper's recipe, and so was trained on a sentence or two."""
        return self.premise_sentences or (2 if self.long_premise == "crop" else None)

    def featuriser_class(self) -> type[Featuriser]:
        return FEATURISERS[self.tokenizer]

    def feature_names(self) -> list[str]:
        flags = self.featuriser_class().feature_flags
        return [*(name for flag, name in flags.items() if getattr(self, flag)), *self.features]

    def featuriser(self, vocabulary: Vocabulary | None = None) -> Featuriser:
        kind = self.featuriser_class()
        return kind(
            vocabulary=vocabulary or Vocabulary(),
            features=tuple(map(self._feature, self.feature_names())),
            **{name: getattr(self, name) for name in kind.option_names()},
        )

    def _feature(self, name: str) -> TokenFeaturiser:
        options = {f.name: getattr(self, f.name) for f in fields(FEATURES[name])[1:]}
        return FEATURES[name](name=name, **options)

    def ignored(self) -> dict[str, str]:
        kind, reason = self.featuriser_class(), f"tokenizer={self.tokenizer}"
        options = {
            name for k in FEATURISERS.values() for name in (*k.option_names(), *k.feature_flags)
        }
        unread = options.difference(kind.option_names(), kind.feature_flags)
        return super().ignored() | ignored_if(
            (not self.chars, "chars=false", "chars_per_word"),
            (not self.exact_match, "exact_match=false", "match_by"),
            (not kind.feature_flags, reason, "chars_per_word match_by"),
            (True, reason, " ".join(unread)),
            ("encoder_name" in unread, reason, "encoder_rate frozen_layers"),
            (not kind.has_words, reason, " ".join([*WordSettings.model_fields, "drop_unknown"])),
            ((self.train_length or 0) >= self.length, f"length={self.length}", "train_length"),
        )
