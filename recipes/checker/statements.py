"""Trains the classifier that tells which sentences state nothing, on the written examples.

python -m recipes.checker.statements
"""

import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from diin_data.documents import plain_text, read_text
from diin_tf.checking import statements
from recipes.checker.writing import written_answers

_LEAST_WEIGHT = 0.05
_LISTED_WEIGHT = 3  # `statements.tsv` has the hard cases


class Example(NamedTuple):
    text: str
    is_heading: bool
    states_nothing: bool
    weight: float = 1


def examples() -> Iterator[Example]:
    for line in Path(__file__).with_name("statements.tsv").read_text("utf-8").splitlines():
        label, text = line.split("\t")
        text = plain_text(text)
        yield Example(text, False, label == "nothing", _LISTED_WEIGHT)
        if text[-1:].isalnum() and text.count(" ") > 1 - 2 * (label == "nothing"):
            yield Example(text, True, label == "nothing", _LISTED_WEIGHT)
    draw = random.Random(0)
    for written in written_answers():
        nothing = {s.text for part in written.stating_nothing for s in read_text(part).said}
        for sentence in read_text(written.answer(range(0, written.edits, 2)).text).said:
            text, is_heading = sentence.text, sentence.kind == "heading"
            if sentence.kind in ("text", "heading", "list item", "field"):
                yield Example(text, is_heading, text in nothing)
            if text not in nothing and 2 <= text.count(" ") < 8 and text.endswith("."):
                # A statement stays one as a heading or as a lead-in.
                yield Example(text[:-1], True, False, 0.3)
                yield Example(f"{text[:-1]}:", False, False, 0.1 * draw.random())


def fitted(data: list[Example]) -> dict[str, float]:
    rows = [(statements.features(e.text, e.is_heading), e) for e in data]
    for example in data:
        # Of a statement, any one clause may be a courtesy, so only whole ones are examples.
        parts = statements.clauses(example.text)
        if example.states_nothing or not (parts or example.is_heading):
            parts = parts or [example.text] * (example.text.count(" ") > 1)
            rows += ((statements.clause_features(part), example) for part in parts)
    counts = Counter(name for names, example in rows for name in names if example.weight >= 1)
    rows = [({name for name in names if counts[name] > 1}, example) for names, example in rows]
    vectoriser = DictVectorizer()
    inputs = vectoriser.fit_transform(dict.fromkeys(features, 1) for features, _ in rows)
    model = LogisticRegression(C=3, fit_intercept=False, max_iter=1000)
    model.fit(inputs, [e.states_nothing for _, e in rows], [e.weight for _, e in rows])
    weights = zip(vectoriser.feature_names_, model.coef_[0].tolist(), strict=True)
    return {name: round(weight, 2) for name, weight in weights if abs(weight) >= _LEAST_WEIGHT}


def main() -> None:
    data = list(dict.fromkeys(example for example in examples() if example.text))
    held_out = {e for e in data if crc32(e.text.rstrip(".:").encode()) % 5 == 0}
    weights = fitted([e for e in data if e not in held_out])
    for label in (True, False):
        own = [e for e in held_out if e.states_nothing == label and e.weight >= 1]
        skipped = sum(statements.states_nothing(e.text, e.is_heading, weights) for e in own)
        print(f"Held out, {'no ' * label}statements: {skipped:,} of {len(own):,} skipped")
    path = Path(statements.__file__).with_suffix(".json")
    path.write_text(
        json.dumps(fitted(data), separators=(",", ":"), ensure_ascii=False) + "\n", "utf-8"
    )


if __name__ == "__main__":
    main()
