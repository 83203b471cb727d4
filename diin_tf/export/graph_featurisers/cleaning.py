"""Plain text, ordinary case and unknown words in a graph. It knows less markup than Python."""

import html
import unicodedata
from functools import cache
from html.entities import html5

import tensorflow as tf

from diin_data.text import capitals
from diin_data.text.characters import plain_character
from diin_data.text.familiarity import Familiarity
from diin_tf.export.graph_featurisers import markup
from diin_tf.export.graph_featurisers.strings import (
    MARK,
    CharacterMap,
    all_characters,
    bounded,
    characters,
    joined_rows,
    lookup_table,
    substituted,
)

_MOST_ACCENTS = 3  # on one letter
_NUMBERED_ENTITIES = (*range(0x250), *range(0x2000, 0x2130))  # Latin letters, and punctuation


class GraphCleaner(tf.Module):
    def __init__(self, usual_capitals: dict[str, str]) -> None:
        super().__init__()
        self.plain_characters = CharacterMap(plain_character)
        self.lower = CharacterMap(str.lower)
        self.entities = lookup_table(_entities(), MARK)
        self.compositions = lookup_table(_compositions(), "")
        self.names = lookup_table(usual_capitals | {"": ""}, "")

    def clean(self, texts: tf.Tensor) -> tf.Tensor:
        texts = bounded(texts)
        is_plain = tf.strings.regex_full_match(texts, markup.PLAIN)
        rest = "\n" + self.plain_characters(tf.where(is_plain, "", texts)) + "\n"
        pieces = _pieces(substituted(rest, markup.MARKUP_RULES), markup.ENTITY, rf"{MARK}\0{MARK}")
        found = self.entities.lookup(pieces.values)
        rest = joined_rows(pieces.with_values(tf.where(found == MARK, pieces.values, found)))
        rest = self._composed(substituted(rest, markup.PUNCTUATION_RULES))
        rest = tf.where(tf.strings.regex_full_match(rest, r"[^\pL\pN]*"), "", rest)
        return tf.where(is_plain, texts, tf.strings.strip(rest))

    def _composed(self, texts: tf.Tensor) -> tf.Tensor:
        parts = characters(texts + " ")  # the space keeps the texts apart
        for _ in range(_MOST_ACCENTS):
            values = parts.values
            found = self.compositions.lookup(values + tf.roll(values, -1, 0))
            composed = parts.with_values(tf.where(found == "", values, found))
            is_kept = parts.with_values(tf.roll(found == "", 1, 0))
            parts = tf.ragged.boolean_mask(composed, is_kept)
        return joined_rows(parts)

    def recased(self, texts: tf.Tensor) -> tf.Tensor:
        """Of all premises, and then all hypotheses."""
        pattern = f"({capitals.SENTENCE_START})?({capitals.WORD})"
        pieces = _pieces(". " + texts, pattern, rf"\1{MARK}\2{MARK}")
        words, rows = pieces.values, pieces.value_rowids()
        distinct, indices = tf.unique(words)
        lower = tf.gather(self.lower(distinct), indices)
        is_word = tf.strings.regex_full_match(words, capitals.WORD)
        is_stressed = tf.strings.regex_full_match(words, "|".join(sorted(capitals.STRESSED)))
        is_first = tf.strings.regex_full_match(tf.roll(words, 1, 0), f".*{capitals.SENTENCE_START}")
        is_title = tf.gather(tf.strings.regex_full_match(texts, capitals.TITLE_CASE), rows)

        # The last place at which the pair's text in ordinary case spells each word.
        pair = tf.strings.as_string(rows % tf.cast(tf.size(texts) // 2, tf.int64))
        keys, numbers = tf.unique(pair + " " + lower)
        places = tf.where(is_title | is_first | is_stressed, -1, tf.range(tf.size(words)))
        place = tf.gather(tf.math.unsorted_segment_max(places, numbers, tf.size(keys)), numbers)
        name = self.names.lookup(lower)
        usual = tf.where(name == "", lower, name)
        spelled = tf.where(place < 0, usual, tf.gather(words, tf.maximum(place, 0)))
        spelled = tf.where(is_title, spelled, lower)

        initial = tf.strings.regex_replace(words, "^(.).*", r"\1")
        capital = initial + tf.strings.regex_replace(spelled, "^.", "", replace_global=False)
        is_capital = is_first | tf.strings.regex_full_match(lower, "i('.*)?")
        new = tf.where(is_capital, capital, spelled)
        changed = pieces.with_values(tf.where(is_word & (is_title | is_stressed), new, words))
        return tf.strings.substr(joined_rows(changed), 2, -1)


class GraphFamiliarity(tf.Module):
    def __init__(self, familiarity: Familiarity) -> None:
        super().__init__()
        self.lower = CharacterMap(str.lower)
        kinds = dict.fromkeys(sorted(familiarity.known), 1)
        self.kinds = lookup_table(kinds | dict.fromkeys([*sorted(familiarity.foreign), ""], -1), 0)

    def is_mostly_unknown(self, texts: tf.Tensor) -> tf.Tensor:
        words = tf.strings.split(substituted(texts, [("n't", ""), (r"\PL+", " ")]))
        distinct, indices = tf.unique(words.values)
        lower = tf.gather(self.lower(distinct), indices)
        kinds = self.kinds.lookup(lower)

        def count(flags: tf.Tensor) -> tf.Tensor:
            return tf.reduce_sum(words.with_values(tf.cast(flags, tf.int32)), axis=1)

        known, unknown = (
            count(kinds > 0),
            count((kinds < 0) | (kinds == 0) & (lower == words.values)),
        )
        return (unknown >= tf.maximum(known, 2)) | (words.row_lengths() > 0) & (known == 0)


def _pieces(texts: tf.Tensor, pattern: str, marked: str) -> tf.RaggedTensor:
    return tf.strings.split(tf.strings.regex_replace(texts, pattern, marked), MARK)


def _entities() -> dict[str, str]:
    forms = ("&#{};", "&#{:03};", "&#x{:x};", "&#x{:X};")
    numbered = [form.format(code) for form in forms for code in _NUMBERED_ENTITIES]
    names = [*(f"&{name}" for name in html5 if name.endswith(";")), *numbered]
    return {name: "".join(map(plain_character, html.unescape(name))) for name in names}


@cache
def _compositions() -> dict[str, str]:
    """For a letter and the mark after it, the one character that NFC makes of them."""
    found = {}
    for character in all_characters():
        parts = unicodedata.normalize("NFD", character)
        if len(parts) > 1 and unicodedata.is_normalized("NFC", character):
            found[unicodedata.normalize("NFC", parts[:-1]) + parts[-1]] = character
    return found
