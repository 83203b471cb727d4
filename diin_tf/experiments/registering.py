"""Adds a user's own model or input feature, from the user's own file."""

import re
from collections.abc import Callable
from typing import TypeVar

from diin_data.featurisers import FEATURES, TokenFeaturiser
from diin_tf.errors import UserError
from diin_tf.experiments import EXPERIMENTS, SETTINGS_CLASSES, USER_MODELS, Experiment, check_name
from diin_tf.experiments.feature_settings import USER_FEATURES
from diin_tf.experiments.groups import Changes
from diin_tf.experiments.settings import Settings

Model = TypeVar("Model", bound=type)

# Words alone and a short run of Adam suit a first try better than DIIN's features and recipe.
_STARTING_POINT: Changes = {
    "corpus": "snli",
    "chars": False,
    "tags": False,
    "exact_match": False,
    "train_words": False,
    "missing_vectors": "unknown",
    "optimizer": "adam",
    "learning_rate": 1e-3,
    "batch_size": 64,
    "max_epochs": 20,
    "patience_epochs": 3,
    "cpu_group_size": 32,
}


def register(
    name: str, settings: type[Settings] = Settings, changes: Changes | None = None
) -> Callable[[Model], Model]:
    """A class decorator that makes a `PairClassifier` the experiment `name`.

    Args:
        name: Letters, digits, - and _. Registering a name again replaces it.
        settings: A subclass of `diin_tf.Settings`, whose new fields are the class's own arguments.
        changes: The experiment's features and recipe, which start as frozen GloVe alone and Adam at
            1e-3 on SNLI.

    Example:
        @diin_tf.register("means", changes={"keep_rate": 0.9})
        class Means(PairClassifier):
            def __init__(self, **kwargs):
                super().__init__(**kwargs)
                self.classifier = keras.layers.Dense(self.classes)

            def classify(self, premise, hypothesis, noise):
                p, h = (self.mean(self.embed_tokens(s, noise), s) for s in (premise, hypothesis))
                return self.classifier(p * h)
    """

    def add(model: Model) -> Model:
        import keras

        from keras_models import PairClassifier

        if not (isinstance(model, type) and issubclass(model, PairClassifier)):
            raise UserError(f"{model!r} is no subclass of keras_models.PairClassifier")
        if not (isinstance(settings, type) and issubclass(settings, Settings)):
            raise UserError(f"{settings!r} is no subclass of diin_tf.Settings")
        if model.__name__ in SETTINGS_CLASSES.keys() - USER_MODELS.keys():
            raise UserError(f"one of our models is named {model.__name__}; rename your class")
        if name not in EXPERIMENTS or EXPERIMENTS[name].settings.model not in USER_MODELS:
            check_name(name)

        own = {"model": model.__name__, "has_tied_kernels": lambda _: True}  # it may have some
        bound = type(settings.__name__, (settings,), own | {"__module__": __name__})
        fields, plain = settings.model_fields, Settings.model_fields
        start = {k: v for k, v in _STARTING_POINT.items() if fields[k].default == plain[k].default}
        summary = (model.__doc__ or model.__name__).strip().splitlines()[0]
        experiment = Experiment(name, bound, summary, "yours", start | dict(changes or {}))
        SETTINGS_CLASSES[model.__name__] = type(experiment.settings)  # checks the changes too
        USER_MODELS[model.__name__], EXPERIMENTS[name] = model, experiment
        return keras.saving.register_keras_serializable("diin_tf_user")(model)

    return add


def register_feature(
    name: str, featuriser: type[TokenFeaturiser], embedder: type | None = None
) -> None:
    """Makes `name` a value of the setting `features`, which adds it to each token's vector.

    Args:
        name: Letters, digits and _. Registering a name again replaces it.
        featuriser: A subclass of `diin_tf.TokenFeaturiser`, which computes the feature from text.
        embedder: A subclass of `keras_models.TokenEmbedder`, which turns it into a vector. Without
            one, the model reads the featuriser's numbers as they are.

    Example:
        class Lengths(diin_tf.TokenFeaturiser):
            def values(self, tokens, other):
                return [len(token) for token in tokens]

        diin_tf.register_feature("lengths", Lengths)  # then train with features=lengths
    """
    from keras_models.embedders import EMBEDDERS, TokenEmbedder

    embedder = embedder or TokenEmbedder
    if not (isinstance(featuriser, type) and issubclass(featuriser, TokenFeaturiser)):
        raise UserError(f"{featuriser!r} is no subclass of diin_tf.TokenFeaturiser")
    if not (isinstance(embedder, type) and issubclass(embedder, TokenEmbedder)):
        raise UserError(f"{embedder!r} is no subclass of keras_models.TokenEmbedder")
    taken = {*FEATURES, *EMBEDDERS, "length", "letters", "tokens"} - USER_FEATURES
    if name in taken or not re.fullmatch(r"[a-zA-Z]\w*", name, re.ASCII):
        raise UserError(
            f"a feature's name must be letters, digits and _, and not {', '.join(sorted(taken))}"
        )
    FEATURES[name], EMBEDDERS[name] = featuriser, embedder
    USER_FEATURES.add(name)
