"""Training on labelled answers: a model learns from the claims and evidence that `check` reads."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from random import Random

from diin_data.files import key_of
from diin_data.progress import log, progress_bar
from diin_data.reading.answers import Answer, holds_answers, read_answers
from diin_data.reading.columns.selection import role_of
from diin_data.reading.formats.memory import MemorySource
from diin_data.reading.labels import NOT_ENTAILED
from diin_data.reading.pairs import Pair
from diin_data.reading.sources import Source
from diin_tf.checking.cases import Case
from diin_tf.checking.evaluation import check_both_classes
from diin_tf.checking.evidence import EvidenceIndex
from diin_tf.checking.judging import check_cases
from diin_tf.checking.labelled import claim_labels, training_pairs
from diin_tf.checking.model import Reader, UntrainedReader, entailment_column
from diin_tf.checking.verdicts import ENTAILMENT
from diin_tf.errors import UserError
from diin_tf.experiments.groups import Changes
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.protection import check_run_folder
from diin_tf.training.job import Job, LabelledAnswers

_FEWEST_ANSWERS, _FEWEST_OF_A_CLASS = 100, 20  # with fewer, tuning gains less than it risks
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 150  # of the answers
# A claim with its evidence is ten times as long as a pair, so it goes in smaller groups.
_ON_AN_ENCODER = {"reads_context": True, "batch_size": 16, "cpu_group_size": 2}
_TRUE_PER_FALSE = 3  # claims; most are true, and more of those teach little


@dataclass(frozen=True, kw_only=True)
class _Claims(MemorySource):
    is_plain = True


def with_claims(job: Job) -> Job:
    """The same job, with its files of labelled answers turned into pairs, if it has any."""
    files = {
        role: [
            source for source in job.given.get(role, []) if holds_answers(source, job.reading(role))
        ]
        for role in ("train", "dev", "test")
    }
    if not files["train"]:
        return job
    for role, sources in files.items():
        if other := [source for source in job.given.get(role, []) if source not in sources]:
            raise UserError(
                f"{files['train'][0]} holds labelled answers, but {other[0]} pairs; give"
                " pairs with --mix"
            )
    train, dev, test = (_read(job, role) for role in files)
    name = files["train"][0].name
    check_both_classes([bool(answer.is_supported) for answer in train], name)
    unsupported = sum(not answer.is_supported for answer in train)
    are_few = (
        len(train) < _FEWEST_ANSWERS
        or min(unsupported, len(train) - unsupported) < _FEWEST_OF_A_CLASS
    )
    if are_few and job.init_from and not job.changes.keys() & {"steps", "max_epochs"}:
        log.info(
            f"{len(train):,} answers, {unsupported:,} of them unsupported, are too few to tune on,"
            f" so only the threshold is fitted. Tuning takes {_FEWEST_ANSWERS}, with"
            f" {_FEWEST_OF_A_CLASS} of each class."
        )
        if test:
            log.warning("the test answers are not scored; give them to `diin evaluate`")
        return replace(job, answers=LabelledAnswers(train + dev, only_threshold=True))
    check_run_folder(RunFolder(job.run_dir), chain.from_iterable(job.given.values()))
    if not dev:
        train, dev = _held_out(train, job.settings.holdout_seed)
    check_both_classes([bool(answer.is_supported) for answer in dev], "the held-out sources")

    job = replace(job, changes={**_answer_settings(job), **job.changes})
    parts = {"train": train, "dev": dev} | ({"test": test} if test else {})
    titles = {"train": f"the claims of {name}", "dev": "held-out claims", "test": "test claims"}
    given = {role: [_claims(job, answers, titles[role])] for role, answers in parts.items()}
    return replace(job, given={**job.given, **given}, answers=LabelledAnswers(dev))


def _answer_settings(job: Job) -> Changes:
    has_encoder = "encoder_name" not in job.settings.ignored()
    return {"two_way_rows": True} | (_ON_AN_ENCODER if has_encoder else {})


def _read(job: Job, role: str) -> list[Answer]:
    """A `split` column chooses the rows for each role."""
    sources = job.given.get(role) or (job.given["train"] if role != "train" else [])
    rows = [
        a
        for s in sources
        for a in read_answers(s, job.reading(role if role in job.given else "train"), labelled=True)
    ]
    labelled = [answer for answer in rows if answer.is_supported is not None]
    splits = [role_of(answer.fields.get("split", "")) for answer in labelled]
    if "train" in splits:
        labelled = [answer for answer, split in zip(labelled, splits, strict=True) if split == role]
    elif role not in job.given:
        return []
    for answer in labelled:
        if problem := Case.of_row(answer).problem:
            log.warning(f"row {answer.id} teaches nothing, since {problem}")
    return labelled


def _held_out(answers: list[Answer], seed: int) -> tuple[list[Answer], list[Answer]]:
    """By whole sources, since a model that has seen a source does better on it."""
    keys = _connected(answers)
    if max(Counter(keys).values()) > len(answers) / 2:
        log.warning(
            "most answers share passages, so held-out ones do too, and may score better than"
            " answers about new sources will"
        )
        keys = [
            f"{key} {answer.question or answer.text}"
            for key, answer in zip(keys, answers, strict=True)
        ]
    distinct = sorted(set(keys))
    share = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(answers))
    held = set(Random(seed).sample(distinct, max(round(share * len(distinct)), 1)))
    train, dev = (
        [a for a, key in zip(answers, keys, strict=True) if (key in held) == is_held]
        for is_held in (False, True)
    )
    log.info(f"{len(dev):,} of {len(answers):,} answers are held out, with their sources")
    return train, dev


def _connected(answers: list[Answer]) -> list[str]:
    """A key for each, which is the same for answers that share a passage, also through others."""
    from scipy.cluster.hierarchy import DisjointSet  # the small install has no SciPy

    keys_by_answer = [_passage_keys(answer) for answer in answers]
    groups = DisjointSet(key for keys in keys_by_answer for key in keys)
    for keys in keys_by_answer:
        for a, b in pairwise(keys):
            groups.merge(a, b)
    return [groups[keys[0]] for keys in keys_by_answer]


def _passage_keys(answer: Answer) -> list[str]:
    return [key_of(text) for text in answer.sources.values() if text.strip()] or [""]


def _claims(job: Job, answers: Sequence[Answer], title: str) -> Source:
    pairs = list(dict.fromkeys(_pairs(job, answers)))
    false = [pair for pair in pairs if pair.label == NOT_ENTAILED]
    true = [pair for pair in pairs if pair.label != NOT_ENTAILED]
    if not false:
        raise UserError(
            f"none of {title} is known to be unsupported; mark the answers' spans, or give"
            " --init-from"
        )
    true = Random(job.settings.seed).sample(true, min(len(true), _TRUE_PER_FALSE * len(false)))
    return as_claims([*true, *false], job.settings.labels, title)


def as_claims(pairs: Sequence[Pair], labels: Sequence[str], title: str) -> Source:
    """Pairs that `claim_pairs` made, as a source that training reads without cleaning them."""
    items = [
        {
            "id": pair.id,
            "premise": pair.premise.text,
            "hypothesis": pair.hypothesis.text,
            "label": "not_entailment" if pair.label == NOT_ENTAILED else labels[pair.label],
        }
        for pair in Random(0).sample(pairs, len(pairs))
    ]
    return _Claims(title=title, items=items, class_names={})


def _pairs(job: Job, answers: Sequence[Answer]) -> Iterator[Pair]:
    settings = job.settings
    entailment = entailment_column(settings.labels, "training on answers")
    reader: Reader = UntrainedReader(
        settings.featuriser(), settings.reads_context, settings.most_premise_sentences()
    )
    if job.init_from:
        reader = replace(job.parent, reads_context=settings.reads_context)
    for answer in progress_bar("Finding evidence", answers, unit=" answers"):
        case = Case.of_row(answer)
        labels = claim_labels(answer, case.claims)
        if labels and labels[0] is None and answer.spans is None and job.init_from:
            labels[_least_supported(job, case)] = False
        index = EvidenceIndex(list(case.sources.values()), reader) if labels else None
        for claim, label in zip(case.claims, labels, strict=True):
            if index and label is not None:
                for pair in training_pairs(reader, index, claim, label, entailment):
                    yield replace(pair, id=answer.id)


def _least_supported(job: Job, case: Case) -> int:
    """Of an unsupported answer without spans, the claim that is likeliest to be the cause."""
    (result,) = check_cases(job.parent, iter([case]), by_source=False)
    scores = [claim["probabilities"][ENTAILMENT] for claim in result.claims]
    return scores.index(min(scores)) if scores else 0
