"""Fine-tuning without a named experiment: a run's network and features, and a short recipe."""

import math
from dataclasses import replace
from itertools import islice
from pathlib import Path

from diin_data.documents import read_text
from diin_data.reading.labels import are_nli, label_order
from diin_data.reading.pairs import Pair
from diin_tf.experiments import Experiment
from diin_tf.experiments.groups import Changes, Value
from diin_tf.experiments.settings import Settings
from diin_tf.runs.folder import RunFolder
from diin_tf.runs.stored_model import StoredModel
from diin_tf.training.job import Job

_SUFFIX = "-tuned"
# These describe the model. All other shared settings start again from their plain defaults.
_INHERITED = (
    "doubts_unknown"
    " reads_context labels features clean_text long_premise premise_sentences"
    " tokenizer length alphabet chars chars_per_word tags exact_match word_width train_words"
    " hypothesis_only train_length markers missing_vectors missing_std unknown_words unit_vectors"
    " freeze_given_words match_by min_count ignore_parses keep_rate fold cpu_group_size xla_on_gpu"
    " encoder_name adapter_rank encoder_rate frozen_layers onednn two_way_rows sort_batches"
).split()
_RECIPE: dict[str, Value] = {
    "vectors": "none",
    "optimizer": "adam",
    "learning_rate": 4e-4,
    "batch_size": 32,
    "clip_norm": 1.0,
    "later_wins_ties": True,  # a few held-out pairs often score the same before and after tuning
}
# Few pairs need more epochs than many, so the steps grow with the root of their number.
_STEPS_PER_ROOT_OF_PAIRS = 6
_FEWEST_EPOCHS = 2
_STEPS_ON_ANSWERS = 60
_SAMPLED_PAIRS = 500
_RARELY_UNKNOWN = 0.01
_REHEARSED = 1.0  # general pairs for each of the user's
# The steps per root and the rehearsed pairs on a pretrained encoder, where a step costs far more.
_ON_AN_ENCODER = 2, 0.25


def experiment_from(folder: Path) -> Experiment:
    parent = StoredModel.named(folder)
    settings = parent.settings
    own = settings.model_dump(exclude=set(Settings.model_fields) - set(_INHERITED))
    own["cpu_group_size"] = settings.for_inference().cpu_group_size
    if settings.precision == "auto":  # any other choice was made for one machine
        own["precision"] = "auto"
    name = parent.record.experiment.removesuffix(_SUFFIX) + _SUFFIX
    return Experiment(name, type(settings), "fine-tuned", str(folder), own | _RECIPE)


def with_recipe(job: Job) -> Experiment:
    """The job's experiment, with a schedule that fits its number of training pairs."""
    run, experiment = RunFolder(job.run_dir), job.experiment
    if run.checkpoint_path.is_file() and run.record.experiment == experiment.name:
        return replace(experiment, changes=run.record.settings)  # it resumes as it began
    return replace(experiment, changes={**experiment.changes, **_schedule(job)})


def _schedule(job: Job) -> Changes:
    settings = job.settings
    files = [job.pair_file("train", source) for source in job.given["train"]]
    for file in files:
        file.is_quiet = True  # training gives their warnings
    pairs = sum(job.cache.survey(file, settings.featuriser()).kept for file in files)
    if not job.with_rows_for("dev"):
        pairs = math.ceil(pairs * (1 - settings.holdout))
    pairs += settings.augment
    pairs = min(pairs, settings.limit or pairs)
    is_same_task = bool(label_order(job.experiment.settings.labels, settings.labels))
    has_encoder = "encoder_name" not in settings.ignored()
    per_root, rehearsed = _ON_AN_ENCODER if has_encoder else (_STEPS_PER_ROOT_OF_PAIRS, _REHEARSED)
    rehearse = rehearsed * (is_same_task and are_nli(settings.labels) and not settings.mix)
    growth = 1 + (settings.rehearse if "rehearse" in job.changes else rehearse)
    epoch = math.ceil(growth * pairs / settings.batch_size)
    steps = max(round(growth * per_root * math.sqrt(pairs)), _FEWEST_EPOCHS * epoch)
    if job.answers and has_encoder:  # each step is slow, so only few claims are seen twice
        steps = max(epoch, min(_FEWEST_EPOCHS * epoch, _STEPS_ON_ANSWERS))
    steps = settings.steps or (settings.max_epochs or 0) * epoch or steps
    sample = [pair for file in files for pair in islice(file, _SAMPLED_PAIRS)]
    return {
        "premise_sentences": _premise_sentences(sample, settings.premise_sentences),
        "doubts_unknown": _keeps_doubt(job, sample),
        "steps": None if settings.max_epochs else steps,
        "rehearse": rehearse,
        "warmup_steps": steps // 10,
        "anneal_steps": steps,
        "patience_epochs": math.ceil(steps / epoch),  # the rate must fall before the run is judged
    }


def _keeps_doubt(job: Job, pairs: list[Pair]) -> bool:
    """A model that is tuned on words that it lacks, such as jargon, learns to read them."""
    featuriser = StoredModel.named(str(job.init_from)).featuriser()
    unknown = sum(map(featuriser.is_mostly_unknown, pairs))
    return job.settings.doubts_unknown and unknown <= _RARELY_UNKNOWN * len(pairs)


def _premise_sentences(pairs: list[Pair], inherited: int | None) -> int | None:
    """A model that is tuned on longer premises reads as many sentences as nine in ten have."""
    if inherited is None:
        return None
    counts = sorted(len(read_text(pair.premise.text).said) for pair in pairs)
    return max(inherited, counts[len(counts) * 9 // 10])
