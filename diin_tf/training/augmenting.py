"""A job's augmented pairs, as one more training file in the cache."""

import json
from dataclasses import asdict
from pathlib import Path

from diin_data import augmentation, nltk_data
from diin_data.files import cached
from diin_data.progress import progress_bar
from diin_data.reading.labels import NLI_LABELS, UNLABELLED
from diin_data.reading.pair_file import PairFile, Reading
from diin_data.reading.sources import Source
from diin_tf.errors import UserError
from diin_tf.training.job import Job

_SEED = 0  # the same for all of a study's seeds, so that they share the teacher's answers


def augmented_file(job: Job, train: list[PairFile], dev: list[PairFile]) -> PairFile:
    labels, count, has_teacher = job.settings.labels, job.settings.augment, bool(job.teacher)
    if set(labels) != set(NLI_LABELS):
        raise UserError(f"augment makes pairs with the labels {','.join(NLI_LABELS)} only")
    if not dev:
        raise UserError("augment needs --dev, in order to keep its sentences out of the new pairs")

    def write(path: Path) -> None:
        nltk_data.require([nltk_data.TAGGER, nltk_data.WORDNET], job.data_dir)
        given = [
            (p.premise.text, p.hypothesis.text, None if p.label == UNLABELLED else labels[p.label])
            for file in train
            for p in file
        ]
        excluded = {s.text for file in dev for p in file for s in (p.premise, p.hypothesis)}
        pairs = augmentation.augmented_pairs(given, count, _SEED, excluded, has_teacher)
        with path.open("w", encoding="utf-8") as out:
            for pair in progress_bar("Augmenting", pairs, total=count):
                out.write(json.dumps(pair._asdict() | {"label": pair.label or "-"}) + "\n")
        if not path.stat().st_size:
            raise UserError("no rule of augment applies to the training pairs")

    def existing(path: Path) -> Source:
        return Source(path.resolve(strict=True))

    data = [
        [(f.source.digest(job.cache.folder), asdict(f.reading)) for f in x] for x in (train, dev)
    ]
    path = job.cache.path("augmented", ".jsonl", augmentation.VERSION, data, count, has_teacher)
    return PairFile(cached(path, write, existing), Reading(labels, keep_unlabelled=has_teacher))
