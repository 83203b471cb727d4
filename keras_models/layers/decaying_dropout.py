from copy import copy
from typing import Unpack

import keras
from keras import ops

from keras_models.tensors import LayerOptions, Tensor, register


class Noise:
    """Fixes the dropout of one forward pass: the training step, and two integers as the seed.

    It holds no variable, so passes can run side by side, and a resumed run draws the same masks.
    """

    def __init__(self, step: Tensor, seed: Tensor) -> None:
        self.step = step
        self._seed = seed
        self._draws = 0

    def next(self) -> Tensor:
        """The seed of the next dropout mask."""
        self._draws += 1
        offset = ops.convert_to_tensor([self._draws << 20, 0], self._seed.dtype)
        return ops.bitwise_xor(self._seed, offset)


class _Seeds(keras.random.SeedGenerator):
    """Keras's random functions take no tensor as their seed, but they do take a generator."""

    fixed: Tensor = None

    def fixed_at(self, seed: Tensor) -> "_Seeds":
        """A generator that gives this seed, and leaves the state alone."""
        other = copy(self)
        other.fixed = seed
        return other

    def next(self, ordered: bool = True) -> Tensor:
        return super().next(ordered) if self.fixed is None else self.fixed


@register
class DecayingDropout(keras.layers.Layer):
    """Dropout that keeps keep_rate · decay_rate^(step / decay_steps) of its input.

    Any shape. Gong, Luo and Zhang (2018). The step is that of `noise`; without one, the layer
    counts its own calls in training.

    Args:
        keep_rate: The share that is kept at step 0.
        decay_rate, decay_steps: The factor on that share, and the steps over which it applies once.
        seed: Seeds the masks of calls without `noise`.

    Example:
        y = DecayingDropout(keep_rate=0.9)(np.ones((2, 7, 16), "float32"), training=True)
    """

    def __init__(
        self,
        keep_rate: float = 1.0,
        decay_rate: float = 0.977,
        decay_steps: int = 10_000,
        seed: int | None = None,
        **kwargs: Unpack[LayerOptions],
    ) -> None:
        super().__init__(**kwargs)
        self.keep_rate = keep_rate
        self.decay_rate = decay_rate
        self.decay_steps = decay_steps
        self.seeds = _Seeds(seed)
        self.supports_masking = True
        self.built = True

    def keep_rate_at(self, step: Tensor) -> Tensor:
        return self.keep_rate * self.decay_rate ** (step / self.decay_steps)

    def noise_for(self, training: bool | None, noise: Noise | None) -> Noise | None:
        """None outside training. In training, `noise`, or else one from the layer's own seeds."""
        if not training:
            return None
        if noise is None:
            seed = self.seeds.next()  # the generator's seed, and how often it has been drawn from
            noise = Noise(seed[1], seed)
        return noise

    def call(self, x: Tensor, training: bool | None = None, noise: Noise | None = None) -> Tensor:
        noise = self.noise_for(training, noise)
        if noise is None or self.keep_rate == self.decay_rate == 1:
            return x
        keep_rate = self.keep_rate_at(ops.cast(noise.step, "float32"))
        seed = self.seeds.fixed_at(noise.next())
        kept = keras.random.uniform(ops.shape(x), dtype="float32", seed=seed) < keep_rate
        return x * (ops.cast(kept, x.dtype) * ops.cast(1 / keep_rate, x.dtype))
