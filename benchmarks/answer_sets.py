"""The labelled answers that the checker is scored on, in two halves by their sources.

Recipes are chosen on one half, and figures are reported on the other.
"""

from random import Random
from zlib import crc32

from benchmarks.paths import DATA
from diin_data.reading.answers import read_answers
from diin_tf.checking.labelled import source_key

ENGLISH = ("ragtruth", "lfqa", "expertqa", "mtrag", "recent_models")
OTHER_LANGUAGES = ("memerag_de", "memerag_hi")
HALVES = ("choosing", "reporting")


def answers_of(name, half=None, most=None):
    """At most so many, drawn at random, with those of one source together."""
    rows = read_answers(DATA / "answers" / "eval" / f"{name}.jsonl.gz", labelled=True)
    rows = [row for row in rows if half in (None, HALVES[crc32(source_key(row).encode()) % 2])]
    return sorted(Random(0).sample(rows, min(most or len(rows), len(rows))), key=source_key)
