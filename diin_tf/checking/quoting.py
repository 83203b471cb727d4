"""Places in the user's own texts: a claim's evidence, and its words that no source has."""

from collections.abc import Iterator

from diin_data.documents import Sentence
from diin_data.text.words import FUNCTION_WORDS
from diin_tf.checking.cases import Case
from diin_tf.checking.evidence import Passage
from diin_tf.checking.outputs import Evidence, Span
from diin_tf.checking.relevance import WordIndex
from diin_tf.checking.terms import placed_terms

_LONGEST_QUOTE = 2000  # characters


def quoted(case: Case, passage: Passage) -> Evidence:
    name, sentence = case.source_names[passage.source], passage.sentence
    source = case.sources[name]
    start, end = sentence.start, min(sentence.end, sentence.start + _LONGEST_QUOTE)
    quote: Evidence = {
        "source": name,
        "start": start,
        "end": end,
        "text": source.text[start:end],
        "line": source.line_of(start),
        "plain": sentence.text,
        "context": [above.text[:_LONGEST_QUOTE] for above in sentence.context],
        "cells": [[column, value] for column, value in sentence.cells],
    }
    if source.has_pages:
        quote["page"] = source.page_of(start)
    return quote


def unmatched_words(text: str, claim: Sentence, sources: WordIndex) -> Iterator[Span]:
    """Its names, numbers and content words. Numbers are compared by value."""
    done = claim.start
    for key, first, last in placed_terms(claim.text):
        word = claim.text[first:last]
        if (start := text.find(word, done, claim.end)) < 0:  # a column's name, or a formula
            continue
        done = start + len(word) - (len(word) == 2 and not word.isascii())  # pairs may overlap
        is_contracted = "'" in claim.text[max(first - 1, 0) : last + 2] and len(word) < 3
        if (
            key not in FUNCTION_WORDS
            and key != "yes"
            and not is_contracted
            and not sources.has(key)
        ):
            yield {"start": start, "end": start + len(word)}
