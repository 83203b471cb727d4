"""Keeps a fine-tuned model from forgetting: it also learns its parent's answers on general text.

`rehearsal.tsv` holds a premise and three hypotheses on each line. A language model wrote them for
this project. They have no labels.
"""

import math
from importlib import resources

import numpy as np

from diin_data.batches import Selection
from diin_data.featurisers import Featuriser
from diin_data.reading.formats.memory import as_source
from diin_data.reading.labels import label_order
from diin_data.reading.pair_file import PairFile, Reading
from diin_tf.errors import UserError
from diin_tf.training.job import Job
from diin_tf.training.teaching import Teacher


def with_rehearsal(
    job: Job, featuriser: Featuriser, train: Selection
) -> tuple[Selection, Selection, float]:
    """`train` with targets, the pairs to mix into it, and the share of them in each epoch."""
    settings = job.settings
    if not job.init_from or not label_order(job.parent.labels, settings.labels):
        raise UserError("rehearse needs --init-from, with a model of the same labels")
    if settings.mix:
        raise UserError("give either mix or rehearse")
    pairs = general_pairs()
    if settings.anneal_steps:  # a short run need not ask the parent about them all
        share = settings.rehearse / (1 + settings.rehearse)
        pairs = pairs[: math.ceil(settings.anneal_steps * settings.batch_size * share)]
    reading = Reading(settings.labels, keep_unlabelled=True)
    file = PairFile(as_source(pairs, "general pairs"), reading)
    stored = job.cache.pairs(file, job.cache.survey(file, featuriser), featuriser)

    parent = Teacher(job.parent, job)
    general = parent.teach(Selection.all_of([stored]), certain=())
    if not job.teacher:
        train = parent.teach(train, certain=train.files)
    in_an_epoch = math.ceil(settings.rehearse * len(train))
    pool = general[np.resize(general.rows, max(in_an_epoch, len(general)))]
    return train, pool, in_an_epoch / len(pool)


def general_pairs() -> list[tuple[str, str]]:
    text = resources.files(__package__).joinpath("rehearsal.tsv").read_text(encoding="utf-8")
    lines = (line.split("\t") for line in text.splitlines())
    return [(premise, hypothesis) for premise, *hypotheses in lines for hypothesis in hypotheses]
