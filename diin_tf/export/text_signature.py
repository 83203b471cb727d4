"""An export's signature `text`, which treats raw text by the model's rules, as `predict` does."""

from collections.abc import Callable, Sequence

import tensorflow as tf

from diin_tf.checking.verdicts import CONTRADICTION, ENTAILMENT, withholding
from diin_tf.engine.micro_batches import Batch
from diin_tf.experiments.feature_settings import FeatureSettings
from diin_tf.export.graph_featurisers import splitting
from diin_tf.export.graph_featurisers.base import GraphFeaturiser, of_same_size
from diin_tf.export.graph_featurisers.strings import MOST_BYTES, bounded

_TOKENS_IN_A_WORD = 1.5  # generous, so that a window fits with its punctuation
_LETTERS_IN_A_WORD = 8


def text_outputs(
    texts: Batch,
    featuriser: GraphFeaturiser,
    classify: Callable[[Batch], tf.Tensor],
    settings: FeatureSettings,
    labels: Sequence[str],
) -> Batch:
    """`probabilities`, `cropped`, and for a model that cleans its text `mostly_unknown`."""
    texts = of_same_size(texts)
    texts = dict(featuriser.visible(texts))
    is_cut = tf.reduce_any([tf.strings.length(x) > MOST_BYTES for x in texts.values()], axis=0)
    premise, hypothesis = texts["premise"], texts["hypothesis"]
    splits, rows = settings.long_premise == "split", None
    if splits and ENTAILMENT in labels:
        hypothesis = splitting.without_headings(bounded(hypothesis))
    premise, hypothesis = featuriser.cleaned(premise, hypothesis)
    if splits and ENTAILMENT in labels:
        parts = splitting.statements(hypothesis)
        hypothesis, rows = parts.values, parts.value_rowids()
        premise = tf.gather(premise, rows)
    if splits:
        premise = _evidence(bounded(premise), hypothesis, featuriser, settings.premise_sentences)
    premise, hypothesis = featuriser.recased(premise, hypothesis)

    batch, cropped = featuriser.read(premise, hypothesis)
    probabilities, flags = classify(batch), {"cropped": cropped}
    is_empty = splitting.says_nothing(hypothesis)
    if settings.clean_text:
        unknown = flags["mostly_unknown"] = featuriser.is_mostly_unknown(premise, hypothesis)
        unread = probabilities @ withholding(labels, ENTAILMENT)
        probabilities = tf.where(unknown[:, None], unread, probabilities)
        is_empty |= splitting.says_nothing(premise) & (not settings.hypothesis_only)
    probabilities = undecided_if(is_empty, probabilities, labels)
    if rows is not None:
        deciding = splitting.first_largest(_doubt(probabilities, labels), rows)
        probabilities = tf.gather(probabilities, deciding)
        flags = {k: tf.math.segment_max(tf.cast(x, tf.int32), rows) > 0 for k, x in flags.items()}
    return flags | {"probabilities": probabilities, "cropped": flags["cropped"] | is_cut}


def undecided_if(flags: tf.Tensor, probabilities: tf.Tensor, labels: Sequence[str]) -> tf.Tensor:
    neither = withholding(labels, ENTAILMENT, CONTRADICTION)
    return tf.where(flags[:, None], probabilities @ neither, probabilities)


def _evidence(
    premise: tf.Tensor, hypothesis: tf.Tensor, featuriser: GraphFeaturiser, most: int | None
) -> tf.Tensor:
    max_tokens = featuriser.featuriser.max_tokens

    def fits(texts: tf.Tensor) -> tf.Tensor:
        return featuriser.leading_tokens(texts).row_lengths() <= max_tokens

    parts = splitting.sentences(premise)
    is_whole = fits(premise) & (parts.row_lengths() <= (most or max_tokens))
    best = tf.where(is_whole, premise, splitting.best_sentence(parts, hypothesis))
    word = _TOKENS_IN_A_WORD if featuriser.featuriser.has_words else _LETTERS_IN_A_WORD
    window = splitting.best_window(best, hypothesis, int(max_tokens / word))
    return tf.where(fits(best), best, window)


def _doubt(probabilities: tf.Tensor, labels: Sequence[str]) -> tf.Tensor:
    """As in `verdicts.deciding_row`."""
    said, entailment = tf.argmax(probabilities, axis=1), labels.index(ENTAILMENT)
    doubt = tf.cast(said != entailment, tf.float32) + 1 - probabilities[:, entailment]
    if CONTRADICTION not in labels:
        return doubt
    column = labels.index(CONTRADICTION)
    return tf.where(said == column, 2 + probabilities[:, column], doubt)
