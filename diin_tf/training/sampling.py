"""Which pairs of its files a run trains on, and which it holds out."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from diin_data.batches import Selection, held_out, sample_of
from diin_data.cache import TOKEN_COLUMNS, Survey
from diin_data.featurisers import Featuriser
from diin_data.featurisers.base import Arrays, joined
from diin_data.progress import log
from diin_data.reading.labels import UNLABELLED
from diin_data.reading.pair_file import PairFile
from diin_data.stored_pairs import PREMISE_HASH
from diin_tf.errors import UserError
from diin_tf.experiments.groups import DataSettings
from diin_tf.training.job import Job

_MANY_DROPPED = 0.1
_FEW_HELD_OUT = 20

Surveyed = Sequence[tuple[PairFile, Survey]]


def all_pairs(job: Job, files: Surveyed, featuriser: Featuriser) -> Selection:
    return Selection.all_of([job.cache.pairs(file, survey, featuriser) for file, survey in files])


def pairs_to_mix_in(job: Job, files: Surveyed, featuriser: Featuriser) -> Selection:
    pairs = all_pairs(job, files, featuriser)
    return pairs[_usable(pairs.rows, _columns(pairs), job.settings)] if files else pairs


def training_pairs(
    job: Job, files: Surveyed, featuriser: Featuriser, holds_out: bool
) -> tuple[Selection, Selection]:
    """Those to train on and those held out. Under a `limit`, no others are featurised."""
    settings, cache = job.settings, job.cache
    *starts, count = accumulate((survey.kept for _, survey in files), initial=0)
    is_cached = all(cache.has_all_pairs(file, survey, featuriser) for file, survey in files)
    if is_cached or (settings.limit or count) >= count:
        pairs = all_pairs(job, files, featuriser)
        train, held = _choose(count, _columns(pairs), settings, holds_out)
        return pairs[train], pairs[held]

    columns, drops = {}, settings.drop_unknown or settings.drop_cropped
    if holds_out or drops:
        columns = joined([cache.outline(file, survey, featuriser, drops) for file, survey in files])
    train, held = _choose(count, columns, settings, holds_out)
    needed = np.unique(np.concatenate([train, held, starts]))  # a stored file cannot be empty
    shares = np.split(needed, np.searchsorted(needed, starts[1:]))
    stored = [
        cache.pairs(file, survey, featuriser, rows - rows[0])
        for (file, survey), rows in zip(files, shares, strict=True)
    ]
    pairs = Selection.all_of(stored)
    return pairs[np.searchsorted(needed, train)], pairs[np.searchsorted(needed, held)]


def _columns(pairs: Selection) -> Arrays:
    return {name: pairs.column(name) for name in ("label", PREMISE_HASH, *TOKEN_COLUMNS)}


def _choose(
    count: int, columns: Arrays, settings: DataSettings, holds_out: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The rows to train on, and the rows to hold out."""
    rows, held = np.arange(count), np.arange(0)
    if holds_out:
        is_held = held_out(columns[PREMISE_HASH], settings.holdout, settings.holdout_seed)
        rows, held = rows[~is_held], rows[is_held & (columns["label"] != UNLABELLED)]
        if not len(held):
            raise UserError("too few training pairs have a label to hold some out; give --dev")
        log.info(f"No --dev: {len(held):,} training pairs are held out, by premise")
        if len(held) < _FEW_HELD_OUT:
            log.warning("so few held-out pairs pick the best model largely by chance; give --dev")
    rows = _usable(rows, columns, settings)
    return sample_of(rows, settings.limit or len(rows), settings.seed), held


def _usable(rows: np.ndarray, columns: Arrays, settings: DataSettings) -> np.ndarray:
    if settings.drop_unknown:
        rows = _drop(rows, ~columns["all_known"][rows], "drop_unknown", "a word without a vector")
    if settings.drop_cropped:
        rows = _drop(rows, columns["cropped"][rows] > 0, "drop_cropped", "a sentence beyond length")
    return rows


def _drop(rows: np.ndarray, is_dropped: np.ndarray, setting: str, fault: str) -> np.ndarray:
    kept, dropped = rows[~is_dropped], int(is_dropped.sum())
    message = f"{setting} drops {dropped:,} of {len(rows):,} training pairs"
    advice = f"each has {fault}, and --set {setting}=false keeps them"
    if not len(kept):
        raise UserError(f"{message}: {advice}")
    if dropped > _MANY_DROPPED * len(rows):
        log.warning(f"{message}, more than a tenth: {advice}")
    else:
        log.info(message)
    return kept
