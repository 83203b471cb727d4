"""Trains the classifier that tells which sentences state nothing, from written and real ones.

python -m recipes.checker.statements DATA
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from diin_data.documents import plain_text, read_text
from diin_data.reading.answers import read_answers
from diin_data.reading.pair_file import PairFile
from diin_data.reading.sources import Source
from diin_tf.checking import statements
from diin_tf.checking.labelled import is_marked
from recipes.checker.writing import written_answers

_LEAST_WEIGHT = 0.08
_REFERENCE = re.compile(r"https?:|\bp(?:age|\.) \d|, \d{4}|[sS]ection \d")
_CORPUS_PAIRS = 10_000
_LISTED_WEIGHT = 3  # `statements.tsv` has the hard cases


class Example(NamedTuple):
    text: str
    kind: str
    states_nothing: bool
    weight: float = 1


def listed() -> Iterator[Example]:
    for line in Path(__file__).with_name("statements.tsv").read_text("utf-8").splitlines():
        label, text = line.split("\t")
        text, is_nothing = plain_text(text), label == "nothing"
        yield Example(text, "text", is_nothing, _LISTED_WEIGHT)
        if text[-1:].isalnum():
            if is_nothing or text.count(" ") > 1:  # a bare name is an answer, but no heading is
                yield Example(text, "heading", is_nothing, _LISTED_WEIGHT)
            # In a list, a topic's name is a claim. Only a reference is not.
            yield Example(text, "list item", is_nothing and bool(_REFERENCE.search(text)))


def from_written_answers() -> Iterator[Example]:
    for written in written_answers():
        for asked in read_text(written.question).said:
            if asked.text.endswith("?") and asked.text.count(" ") < 9 and "," not in asked.text:
                yield Example(asked.text, "text", True)
        nothing = {s.text for part in written.stating_nothing for s in read_text(part).said}
        for sentence in read_text(written.answer(range(0, written.edits, 2)).text).said:
            text = sentence.text
            if sentence.kind in ("text", "heading", "list item", "field"):
                yield Example(text, sentence.kind, text in nothing)
            if text not in nothing and 2 <= text.count(" ") < 8 and text.endswith("."):
                # A statement stays one as a heading or as a lead-in.
                yield Example(text[:-1], "heading", False, 0.3)
                yield Example(f"{text[:-1]}:", "text", False, 0.05)


def real_statements(data: Path) -> Iterator[Example]:
    """Most sentences of real answers state something, in more ways than the written ones show."""
    for name in ("ragtruth", "quintd", "summedits", "halueval"):
        for answer in read_answers(data / "answers" / "train" / f"{name}.jsonl.gz", labelled=True):
            for sentence in read_text(answer.text).said:
                # Only RAGTruth's answers also greet and decline.
                is_sure = name != "ragtruth" or is_marked(answer, sentence.start, sentence.end)
                if is_sure and sentence.has_stop:
                    yield Example(sentence.text, "text", False)
    for name in ("snli/snli_1.0_train", "multinli/multinli_1.0_train"):
        for pair in islice(PairFile(Source.named(str(data / f"{name}.jsonl.gz"))), _CORPUS_PAIRS):
            text = pair.hypothesis.text
            if text.endswith(".") and not re.search(r"(?i)\b(?:I|me|my|you|your|please)\b", text):
                yield Example(text, "text", False)


def fitted(data: list[Example]) -> dict[str, float]:
    rows = [(statements.features(e.text, e.kind), e) for e in data]
    for example in data:
        # Of a statement, any one clause may be a courtesy, so only whole ones are examples.
        parts = statements.clauses(example.text)
        if example.states_nothing or not (parts or example.kind == "heading"):
            parts = parts or [example.text] * (example.text.count(" ") > 1)
            rows += ((statements.clause_features(part), example) for part in parts)
    counts = Counter(name for names, _ in rows for name in names)
    rows = [({name for name in names if counts[name] > 3}, example) for names, example in rows]
    vectoriser = DictVectorizer()
    inputs = vectoriser.fit_transform(dict.fromkeys(features, 1) for features, _ in rows)
    inputs.indices, inputs.indptr = inputs.indices.astype("int32"), inputs.indptr.astype("int32")
    model = LogisticRegression(C=1.5, fit_intercept=False, solver="liblinear")
    model.fit(inputs, [e.states_nothing for _, e in rows], [e.weight for _, e in rows])
    weights = zip(vectoriser.feature_names_, model.coef_[0].tolist(), strict=True)
    return {name: round(weight, 2) for name, weight in weights if abs(weight) >= _LEAST_WEIGHT}


def main() -> None:
    found = chain(listed(), from_written_answers(), real_statements(Path(sys.argv[1])))
    data = list(dict.fromkeys(example for example in found if example.text))
    held_out = {e for e in data if crc32(e.text.rstrip(".:").encode()) % 5 == 0}
    weights = fitted([e for e in data if e not in held_out])
    for label in (True, False):
        own = [e for e in held_out if e.states_nothing == label and e.weight >= 1]
        skipped = sum(statements.states_nothing(e.text, e.kind, weights=weights) for e in own)
        print(f"Held out, {'no ' * label}statements: {skipped:,} of {len(own):,} skipped")
    path = Path(statements.__file__).with_suffix(".json")
    path.write_text(
        json.dumps(fitted(data), separators=(",", ":"), ensure_ascii=False) + "\n", "utf-8"
    )


if __name__ == "__main__":
    main()
