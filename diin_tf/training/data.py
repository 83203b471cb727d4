"""From a job's files to the pairs that it trains and is scored on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from diin_data import nltk_data
from diin_data.batches import Epochs, Selection
from diin_data.featurisers import Arrays, Featuriser
from diin_data.progress import log
from diin_data.reading.labels import NOT_ENTAILED, UNLABELLED
from diin_data.reading.pair_file import PairFile
from diin_data.vectors import Vectors
from diin_data.vocabulary import Vocabulary
from diin_tf.runs.record import PAIR_ROLES
from diin_tf.training.augmenting import augmented_file
from diin_tf.training.checks import check_label_orders, count_in_training
from diin_tf.training.job import Files, Job
from diin_tf.training.rehearsal import with_rehearsal
from diin_tf.training.sampling import all_pairs, pairs_to_mix_in, training_pairs
from diin_tf.training.teaching import Teacher, open_teacher
from diin_tf.training.vocabulary import choose_vocabulary

HELD_OUT = "held-out"
_FEW_PAIRS = 10_000


@dataclass(frozen=True)
class Data:
    featuriser: Featuriser
    vectors: Vectors | None
    epochs: Epochs
    dev: dict[str, Selection]  # the first one picks the best model
    test: dict[str, Selection]
    teacher_digest: str | None
    corpus_pairs: int  # with a gold label, in the training files; none that a rule made
    in_training: dict[str, int]  # for each dev and test set, its pairs that are trained on


def prepare(job: Job, files: Files, known: Vocabulary, extend: bool = True) -> Data:
    """Builds what the cache lacks. With `extend`, the files' words join the `known` ones."""
    settings, cache = job.settings, job.cache
    featuriser = settings.featuriser(known)
    nltk_data.require(featuriser.nltk_resources, job.data_dir)
    pair_files = {role: [job.pair_file(role, s) for s in files[role]] for role in PAIR_ROLES}
    teacher = Teacher(open_teacher(job.teacher, job), job) if job.teacher else None
    if settings.augment:
        pair_files["train"].append(augmented_file(job, pair_files["train"], pair_files["dev"]))
    surveys = {role: [cache.survey(f, featuriser) for f in fs] for role, fs in pair_files.items()}
    if extend and (teacher or job.init_from):
        users = [f for role in PAIR_ROLES for f in pair_files[role] if job.is_users(f.source)]
        check_label_orders(users, lambda: teacher.model if teacher else job.parent)
    vectors = None
    if extend and featuriser.has_words:
        vocabulary, vectors = choose_vocabulary(job, files, pair_files, surveys, known)
        featuriser = settings.featuriser(vocabulary)

    names: set[str] = set()
    sets = {role: list(zip(pair_files[role], surveys[role], strict=True)) for role in PAIR_ROLES}
    for role in PAIR_ROLES:
        for file, survey in sets[role]:
            part = f"the {file.reading.split} split of " if file.reading.split else ""
            log.info(
                f"{role}: {part}{file.source.name}, {survey.kept:,} pairs ({survey.skipped:,}"
                " skipped as unlabelled)"
            )
    dev, test = (
        {_unique_name(f, names): all_pairs(job, [(f, s)], featuriser) for f, s in sets[role]}
        for role in ("dev", "test")
    )
    available = sum(survey.kept for survey in surveys["train"])
    if available < _FEW_PAIRS and "train" in job.given and not (job.init_from or sets["mix"]):
        log.warning(
            f"{available:,} pairs are few to train on from scratch; fine-tuning does better:"
            " diin train --init-from pretrained --train FILE, or init_from= in Python"
        )
    train, held = training_pairs(job, sets["train"], featuriser, holds_out=not dev)
    dev = dev or {HELD_OUT: held}
    mixed_in = pairs_to_mix_in(job, sets["mix"], featuriser)
    for name, pairs in ({"training": train} | dev | test).items():
        if cropped := np.count_nonzero(pairs.column("cropped")):
            log.info(f"{cropped:,} of the {len(pairs):,} {name} pairs are cropped")
    corpus_files = len(files["train"])
    corpus_pairs = sum(survey.labelled for survey in surveys["train"][:corpus_files])
    augmented = train.files[corpus_files:]
    if teacher:
        if unlabelled := np.sum(train.column("label") == UNLABELLED):
            log.info(f"The teacher labels {unlabelled:,} of {len(train):,} training pairs")
        train, mixed_in = (
            teacher.teach(x, certain=augmented) if len(x) else x for x in (train, mixed_in)
        )
    _warn_of_empty_classes(train, settings.labels)
    in_training = count_in_training(dev | test, (train, mixed_in))
    for name, count in in_training.items():
        if count:
            log.warning(f"{count:,} pairs of {name} are also training pairs, which lifts its score")
    mix = settings.mix
    if settings.rehearse:
        train, mixed_in, mix = with_rehearsal(job, featuriser, train)
    length = settings.train_length
    adjust: Callable[[Arrays], Arrays] = (
        partial(featuriser.shortened, length=length) if length else dict
    )
    epochs = Epochs(
        train, mixed_in, mix, settings.batch_size, settings.seed, adjust, settings.sort_batches
    )
    teacher_digest = teacher.digest if teacher else None
    return Data(featuriser, vectors, epochs, dev, test, teacher_digest, corpus_pairs, in_training)


def _warn_of_empty_classes(train: Selection, labels: tuple[str, ...]) -> None:
    classes = train.column("label")
    if np.any(classes == NOT_ENTAILED):
        return
    counts = np.bincount(classes, minlength=len(labels))
    if empty := [label for label, count in zip(labels, counts, strict=True) if not count]:
        names = ", ".join(empty[:5]) + (f" or {len(empty) - 5} more" if empty[5:] else "")
        log.warning(
            f"no training pair is labelled {names}, so the model cannot learn that; if your task"
            " has other classes, name them with --labels"
        )


def _unique_name(file: PairFile, taken: set[str]) -> str:
    stem = file.source.name.removesuffix(".gz").rsplit(".", 1)[0]
    stem += f"-{file.reading.split}" if file.reading.split else ""
    name, number = stem, 1
    while name in taken or name == HELD_OUT:
        number += 1
        name = f"{stem}-{number}"
    taken.add(name)
    return name
