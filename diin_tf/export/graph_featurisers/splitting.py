"""The rule `split` in a graph: plainer sentences than in Python, and one part of a premise."""

import tensorflow as tf

from diin_data.text.tokenizer import ABBREVIATIONS
from diin_data.text.words import ENDINGS, FUNCTION_WORD_WEIGHT, FUNCTION_WORDS, PRONOUN
from diin_tf.export.graph_featurisers.strings import MARK, joined_rows, substituted

_KEPT = "\x02"  # stands for a dot that ends no sentence
_CUTS = [
    (rf"\b({ABBREVIATIONS}|[A-Za-z])\.", rf"\1{_KEPT}"),
    (r"\b(No|Vol|Fig)\.( \d)", rf"\1{_KEPT}\2"),
    (r"""(\.["')]*)\s+([\pL\pN"(])""", rf"\1{MARK}\2"),
    (r"""([!?]["')]*)\s+([\p{Lu}\pN"(])""", rf"\1{MARK}\2"),
    (r"([a-z]{2}[.!?])([A-Z][a-z]|[AI] )", rf"\1{MARK}\2"),
    (_KEPT, "."),
]
_NO_STATEMENT = r"(?m)^ *#{1,6} .*|^.*:[*_ \r]*$|(?s:```.*?```|<h[1-6][ >].*?</h[1-6]>)"
_MOST_STATEMENTS = 64  # each needs a copy of its premise
_LENGTH_PENALTY = 0.002


def says_nothing(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.regex_full_match(texts, r"[^\pL\pN]*")


def without_headings(texts: tf.Tensor) -> tf.Tensor:
    """Of raw hypotheses. Code and lead-ins go too, unless nothing else is there."""
    rest = tf.strings.regex_replace(texts, _NO_STATEMENT, "")
    return tf.where(says_nothing(tf.strings.regex_replace(rest, "<[^<>]*>", "")), texts, rest)


def sentences(texts: tf.Tensor) -> tf.RaggedTensor:
    """At least one for each text."""
    return tf.strings.split(substituted(texts, _CUTS), MARK)


def statements(texts: tf.Tensor) -> tf.RaggedTensor:
    parts = sentences(texts)
    return _regrouped(parts, tf.minimum(_places(parts), _MOST_STATEMENTS - 1))


def best_sentence(parts: tf.RaggedTensor, hypotheses: tf.Tensor) -> tf.Tensor:
    """With the one before it, if it starts with a pronoun."""
    best = _best(parts, hypotheses)
    chosen, before = (tf.gather(parts.values, tf.maximum(at, 0)) for at in (best, best - 1))
    has_pronoun = tf.strings.regex_full_match(chosen, f"(?s:{PRONOUN}.*)")
    return tf.where(has_pronoun & (best > parts.row_starts()), before + " " + chosen, chosen)


def best_window(texts: tf.Tensor, hypotheses: tf.Tensor, size: int) -> tf.Tensor:
    """Of so many words. Windows overlap by half."""
    words = tf.strings.split(tf.strings.regex_replace(texts, r"\s+", " "), " ")
    halves = _regrouped(words, _places(words) // max(size // 2, 1))
    is_last = _places(halves) == tf.gather(halves.row_lengths() - 1, halves.value_rowids())
    following = tf.where(is_last, "", " " + tf.roll(halves.values, -1, 0))
    windows = halves.with_values(halves.values + following)
    return tf.gather(windows.values, _best(windows, hypotheses))


def first_largest(scores: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """For each row, the index of its best score. `rows` is sorted, and names every row."""
    indices = tf.range(tf.size(scores, tf.int64))
    is_best = scores >= tf.gather(tf.math.segment_max(scores, rows), rows)
    return tf.math.segment_min(tf.where(is_best, indices, tf.size(scores, tf.int64) - 1), rows)


def _best(parts: tf.RaggedTensor, hypotheses: tf.Tensor) -> tf.Tensor:
    """The part with most of the hypothesis's words, where those that few parts have weigh more."""
    texts = tf.strings.lower(tf.concat([parts.values, hypotheses], 0))
    words = tf.strings.split(tf.strings.regex_replace(texts, r"[^\pL\pN]+", " "))
    count, pairs = tf.size(parts.values, tf.int64), tf.range(parts.nrows())
    text = words.value_rowids()
    row = tf.gather(tf.concat([parts.value_rowids(), pairs], 0), text)
    stems = tf.strings.regex_replace(words.values, ENDINGS, r"\1")

    def totals(values: tf.Tensor, owner: tf.Tensor) -> tf.Tensor:
        """For each word, the sum over the words with its stem and its owner."""
        keys, numbers = tf.unique(tf.strings.as_string(owner) + " " + stems)
        return tf.gather(tf.math.unsorted_segment_sum(values, numbers, tf.size(keys)), numbers)

    is_asked = tf.cast(text >= count, tf.float32)
    share = (1 - is_asked) / totals(tf.ones_like(is_asked), text)  # a repeated word counts once
    part_count = tf.cast(tf.gather(parts.row_lengths(), row), tf.float32)
    weights = tf.math.log1p((part_count + 1) / (totals(share, row) + 0.5))
    is_function = tf.strings.regex_full_match(words.values, "|".join(sorted(FUNCTION_WORDS)))
    weights *= tf.where(is_function, FUNCTION_WORD_WEIGHT, 1) * tf.sign(totals(is_asked, row))
    scores, sizes = (
        tf.reduce_sum(words.with_values(x), axis=1)[:count] for x in (share * weights, share)
    )
    return first_largest(scores / (1 + _LENGTH_PENALTY * sizes), parts.value_rowids())


def _places(rows: tf.RaggedTensor) -> tf.Tensor:
    return tf.ragged.range(rows.row_lengths()).values


def _regrouped(rows: tf.RaggedTensor, groups: tf.Tensor) -> tf.RaggedTensor:
    """Joins the neighbours that have the same group. Each row numbers its groups from 0."""
    counts = tf.reduce_max(rows.with_values(groups), axis=1) + 1
    numbers = tf.gather(tf.cumsum(counts, exclusive=True), rows.value_rowids()) + groups
    members = tf.RaggedTensor.from_value_rowids(rows.values, numbers, validate=False)
    return tf.RaggedTensor.from_row_lengths(joined_rows(members, " "), counts, validate=False)
