"""The two sides of the speed benchmark. Each needs a process of its own, before TensorFlow."""

import os
import resource
from dataclasses import replace
from itertools import islice

import numpy as np

from benchmarks.measuring import peak_gb, seconds_for
from diin_data.reading.names import SENTENCES
from diin_data.reading.pairs import Pair
from diin_data.vocabulary import Vocabulary
from diin_tf.cli.arguments import parse
from diin_tf.cli.training import job_of
from diin_tf.engine.process import keep_freed_memory, start_tensorflow
from diin_tf.training import data

_STEP_WITH_DROPOUT = 50_000


class Contender:
    """A subclass gives `_train`, which takes batches, and `_predict`, which takes any pairs."""

    def __init__(self, flags):
        from diin_tf.runs.models import build_model

        job = job_of(parse(flags))
        self._settings = job.settings
        self._data = replace(data.prepare(job, job.files(), Vocabulary()), vectors=None)
        self._model = build_model(self._settings, self._data.featuriser, self._settings.word_width)
        self._batches = (
            {name: array.numpy() for name, array in batch.items()}
            for (batch,) in self._data.epochs.dataset(0, lambda rows: [rows])
        )

    def training_rate(self, steps):
        pairs = steps * self._settings.batch_size
        return pairs / seconds_for(self._train, islice(self._batches, steps))

    def prediction_rate(self, batches):
        drawn = list(islice(self._batches, batches))
        pairs = {name: np.concatenate([batch[name] for batch in drawn]) for name in drawn[0]}
        return len(pairs["label"]) / seconds_for(self._predict, pairs)

    def peak_gb(self):
        return peak_gb(resource.getrusage(resource.RUSAGE_SELF))


class Baseline(Contender):
    """On TensorFlow's defaults, but with our allocator's settings, which speed it up too."""

    def __init__(self, flags, name, onednn):
        if onednn is not None:
            os.environ["TF_ENABLE_ONEDNN_OPTS"] = onednn
        keep_freed_memory()
        super().__init__(flags)
        from benchmarks import baselines

        self._train, self._predict = getattr(baselines, name)(self._model, self._settings)

    def peak_flops(self):
        from benchmarks.flops import peak_flops

        return peak_flops()


class Ours(Contender):
    def __init__(self, flags):
        start_tensorflow()
        super().__init__(flags)
        from diin_tf.engine.devices import Cluster
        from diin_tf.engine.micro_batches import MicroBatching
        from diin_tf.engine.step import TrainingStep

        batching = MicroBatching.choose(self._data.featuriser.inputs, self._settings, on_gpu=False)
        self._step = TrainingStep(self._model, self._settings, Cluster(), batching)
        self._classify = Cluster().classifier(self._model, batching)

    def _train(self, batches):
        for batch in batches:
            self._step([batch], _STEP_WITH_DROPOUT)

    def _predict(self, pairs):
        self._classify([pairs])

    def pipeline_rate(self, steps):
        return steps * self._settings.batch_size / seconds_for(list, islice(self._batches, steps))

    def one_pair_seconds(self):
        """From raw text that differs each time, so that no tokens or tags are remembered."""

        def answer(n):
            pair = Pair.of_text(f"A man plays guitar for {n} people.", f"{n} women are asleep.")
            self._predict(self._data.featuriser([pair]))

        return float(np.median([seconds_for(answer, n) for n in range(40)]))

    def flops_per_pair(self):
        from benchmarks.flops import forward_flops

        sample = self._data.epochs.train.sample(1000, seed=0)
        lengths = np.transpose([sample.column(f"{side}_length") for side in SENTENCES]).tolist()
        return float(np.mean([forward_flops(self._model, pair) for pair in lengths]))
