"""The checker's training data, in named parts. Every pair is what `check` would read."""

import gzip
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random
from zlib import crc32

from diin_data.documents import Document, plain_text, read_source
from diin_data.reading.answers import Answer, read_answers
from diin_data.reading.labels import NLI_LABELS, NOT_ENTAILED
from diin_data.reading.pairs import Pair, Sentence
from diin_tf.checking.cases import Case
from diin_tf.checking.claims import Claim
from diin_tf.checking.evidence import EvidenceIndex, premise_of
from diin_tf.checking.labelled import claim_labels, source_key, training_pairs
from diin_tf.checking.model import Reader
from diin_tf.checking.pairing import claim_pairs
from diin_tf.checking.terms import shared_words
from recipes.checker.layouts import layout_answers, table
from recipes.checker.simple_pairs import among_others, not_business, topics
from recipes.checker.writing import written_answers
from recipes.claims.edits import claims_by_rule
from recipes.claims.example import NEUTRAL, NOT_ENTAILMENT
from recipes.claims.passages import paragraphs_of
from recipes.claims.scenarios import claims_from_scenarios

_SNLI, _MULTINLI = "snli/snli_1.0_train", "multinli/multinli_1.0_train"
# How many pairs of each corpus.
PAIRS = {
    _MULTINLI: 6000,
    _SNLI: 4000,
    "wider/train/wanli": 2500,
    "wider/train/fever": 1500,
    "wider/train/fever_neutral": 600,
    "wider/train/scitail": 300,
    "wider/train/counterfactual_snli": 600,
    "wider/train/hans_templates": 500,
    "wider/train/conjnli": 300,
    "wider/train/syntactic_augmentation": 300,
    "wider/train/vitaminc": 297,
    "answers/train/infotabs": 900,
}
_HELD_OUT_ONE_IN = 14  # sources
_WITHOUT_QUESTION, _WITHOUT_EVIDENCE = 0.15, 0.7  # shares of answers, and of true claims tried
_WITH_ALL_EVIDENCE = 0.12  # of the claims; the others get no more than they need
_READABLE_RECORDS = ("gsmarena", "ice_hockey", "wikidata")  # Quintd's others are long time series


def is_held_out(key: str) -> bool:
    return crc32(key.encode()) % _HELD_OUT_ONE_IN == 0


class Mix:
    """`data` holds the corpora, as the recipes' README lists them.

    `readers` take more and more evidence, and the last one as much as `check` gives.
    A pair's `id` is the key of its sources, and its `genre` the answer or corpus that it is from.
    """

    def __init__(self, data: Path, readers: list[Reader], seed: int = 0) -> None:
        self._data, self._readers, self._draw = data, readers, Random(seed)

    def parts(self) -> dict[str, Callable[[], Iterable[Pair]]]:
        return {
            "written": lambda: self._claims(self._written()),
            "no_evidence": lambda: self._without_evidence(self._written()),
            "harmless": self._harmless,
            "ragtruth": lambda: self._claims(self._file("ragtruth")),
            "ragtruth_no_evidence": lambda: self._without_evidence(self._file("ragtruth")),
            "quintd": lambda: self._claims(
                a for a in self._file("quintd") if a.fields["subset"] in _READABLE_RECORDS
            ),
            "summedits": lambda: self._claims(_with_spans(self._file("summedits"))),
            "factcg": lambda: self._claims(self._factcg()),
            "short_answers": lambda: self._claims([*self._halueval(), *self._boolq()]),
            "layouts": lambda: self._claims(layout_answers(3000, self._draw), last_only=True),
            "tables": lambda: self._claims(
                layout_answers(1000, self._draw, [table]), last_only=True
            ),
            "rules": self._by_rule,
            "topics": lambda: (_pair(*example) for example in topics(self._draw)),
            "not_business": lambda: (_pair(*example) for example in not_business()),
            "among_others": self._among_others,
            "pairs": lambda: (pair for name in PAIRS for pair in self.corpus(name, PAIRS[name])),
            "snli": lambda: self.corpus(_SNLI, 20_000),
            "multinli": lambda: self.corpus(_MULTINLI, 20_000),
        }

    def corpus(self, name: str, count: int) -> Iterator[Pair]:
        for row in islice(self._rows(name), count):
            sides = (
                row.get("premise") or row["sentence1"],
                row.get("hypothesis") or row["sentence2"],
            )
            if (label := row.get("label") or row["gold_label"]) != "-":
                yield _pair(*sides, label, name)

    def _rows(self, name: str) -> Iterator[dict[str, str]]:
        with gzip.open(self._data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
            yield from map(json.loads, file)

    def _file(self, name: str) -> Iterator[Answer]:
        return read_answers(self._data / "answers" / "train" / f"{name}.jsonl.gz", labelled=True)

    def _written(self) -> Iterator[Answer]:
        """Each edit is once right and once wrong, whatever the sentence before it is."""
        for written in written_answers():
            edits = set(range(written.edits))
            wrong = {edit for edit in edits if self._draw.random() < 0.5}
            is_asked = self._draw.random() > _WITHOUT_QUESTION or len(written.marked) < 200
            for answer in map(written.answer, (wrong, edits - wrong)):
                yield replace(answer, question=answer.question * is_asked)
        yield from self._file("written")

    def _harmless(self) -> Iterator[Pair]:
        """Sentences that state nothing. Any that the classifier lets through should pass."""
        for written in written_answers():
            case, reader = Case.of_row(answer := written.answer()), self._readers[0]
            sentences = [s for part in written.stating_nothing for s in read_source(part).said]
            if stated := [s for s in sentences if not s.text.endswith("?")]:
                index = EvidenceIndex(list(case.sources.values()), reader)
                claim = Claim(self._draw.choice(stated), answer.question)
                for pair in training_pairs(reader, index, claim, True):
                    yield replace(pair, id=source_key(answer), genre=answer.id)

    def _factcg(self) -> Iterator[Answer]:
        for row in self._rows("answers/train/factcg"):
            yield Answer(
                "", row["hypothesis"], {0: row["premise"]}, "", row["label"] == "entailment"
            )

    def _halueval(self) -> Iterator[Answer]:
        """Its wrong answers are longer than its right ones, so only the short ones are taken."""
        return (answer for answer in self._file("halueval") if len(answer.text.split()) <= 7)

    def _boolq(self) -> Iterator[Answer]:
        for row in islice(self._rows("wider/train/boolq"), 2500):
            says_yes = self._draw.random() < 0.5
            text = ("Yes" if says_yes else "No") + self._draw.choice((".", ".", ""))
            is_right = says_yes == (row["label"] == "entailment")
            yield Answer("", text, {0: row["premise"]}, row["hypothesis"], is_right)

    def _by_rule(self) -> Iterator[Pair]:
        path = self._data / "wider" / "text" / "wikipedia_wikinews.txt.gz"
        paragraphs = paragraphs_of(gzip.decompress(path.read_bytes()).decode())
        made = islice(claims_by_rule(paragraphs, self._draw), 2000)
        for example in (*made, *islice(claims_from_scenarios(self._draw), 1000)):
            yield _pair(*example)

    def _among_others(self) -> Iterator[Pair]:
        """SNLI calls another scene a contradiction, so its sentences are not labelled neutral."""
        for name, count, label in (_SNLI, 500, NOT_ENTAILMENT), (_MULTINLI, 900, NEUTRAL):
            texts = {pair.hypothesis.text for pair in self.corpus(name, count)}
            sentences = sorted(text for text in texts if text.endswith("."))
            yield from (_pair(*example) for example in among_others(sentences, label, self._draw))

    def _labelled(self, answers: Iterable[Answer]) -> Iterator[tuple[Answer, Case, Claim, bool]]:
        """Each claim once for its sources, however many answers have it."""
        seen = set()
        for answer in answers:
            case = Case.of_row(answer)
            for claim, label in zip(case.claims, claim_labels(answer, case.claims), strict=True):
                key = source_key(answer), answer.question, claim.sentence.text, label
                if label is not None and key not in seen:
                    seen.add(key)
                    yield answer, case, claim, label

    def _claims(self, answers: Iterable[Answer], last_only: bool = False) -> Iterator[Pair]:
        if last_only:
            cases = ((answer, Case.of_row(answer)) for answer in answers)
            claims = (
                (a, case, case.claims[-1], bool(a.is_supported)) for a, case in cases if case.claims
            )
        index, indexed = None, ""
        for answer, case, claim, label in claims if last_only else self._labelled(answers):
            if index is None or indexed != source_key(answer):
                indexed = source_key(answer)
                index = EvidenceIndex(list(case.sources.values()), self._readers[0])
            for pair in training_pairs(self._reader_for(index, claim), index, claim, label):
                yield replace(pair, id=indexed, genre=answer.id)

    def _reader_for(self, index: EvidenceIndex, claim: Claim) -> Reader:
        """For speed, the least evidence that has as many of the claim's words as the most."""
        *smaller, largest = self._readers

        def covered(reader: Reader) -> float:
            first, *further = claim_pairs(reader, index, claim)
            return -1 if further else shared_words(claim.sentence.text, first.pair.premise.text)

        if self._draw.random() < _WITH_ALL_EVIDENCE:
            return largest
        most = max(covered(largest), 0)
        return next((reader for reader in smaller if covered(reader) >= most), largest)

    def _without_evidence(self, answers: Iterable[Answer]) -> Iterator[Pair]:
        """A true claim is false once the sentences that share most of its words are gone."""
        for answer, case, claim, label in self._labelled(answers):
            text, reader = claim.sentence.text, self._draw.choice(self._readers[:2])
            if not label or text.count(" ") < 5 or self._draw.random() > _WITHOUT_EVIDENCE:
                continue
            sources = list(case.sources.values())
            evidence = claim_pairs(reader, EvidenceIndex(sources, reader), claim)[0].evidence
            gone = [p.sentence for p in evidence[: self._draw.choice((1, 2, 3))]]
            rest = [Document(s.text, [x for x in s.sentences if x not in gone]) for s in sources]
            index = EvidenceIndex(rest, reader)
            left = shared_words(text, f"{premise_of(index.passages)} {claim.question}")
            if left <= min(0.55, shared_words(text, premise_of(evidence)) - 0.3):
                for pair in training_pairs(reader, index, claim, False):
                    yield replace(pair, id=source_key(answer), genre=answer.id)


def _pair(premise: str, hypothesis: str, label: str, origin: str) -> Pair:
    first, second = (Sentence(plain_text(text), is_plain=True) for text in (premise, hypothesis))
    number = NLI_LABELS.index(label) if label in NLI_LABELS else NOT_ENTAILED
    return Pair(first, second, number, premise, origin)


def _with_spans(answers: Iterable[Answer]) -> Iterator[Answer]:
    """SummEdits marks none. A wrong summary's fault lies where it leaves the nearest right one."""
    by_source = defaultdict(list)
    for answer in answers:
        by_source[source_key(answer)].append(answer)
    for group in by_source.values():
        right = [answer for answer in group if answer.is_supported]
        yield from right
        known = {sentence.text for answer in right for sentence in read_source(answer.text).said}
        for answer in (answer for answer in group if not answer.is_supported):
            new = [s for s in read_source(answer.text).said if s.text not in known]
            if right and len(new) == 1:  # of two new sentences, one may be right
                yield replace(answer, spans=((new[0].start, new[0].end),))
