"""The recorded files of ESIM, InferSent, the stacked encoders and decomposable attention."""

from diin_tf.experiments import find
from keras_models import ESIM, DecomposableAttention, InferSent, StackedEncoders
from tests.reference import Reference


def open_reference(path):
    reference = Reference(path)
    return reference if "num_steps" in reference.attrs else ClassicReference(path)


class ClassicReference(Reference):
    """These files hold one gradient, and no steps of an optimiser."""

    def settings(self, **changes):
        recipe = {"optimizer": "sgd", "learning_rate": 2.0**30, "clip_norm": None}
        return find("esim-snli").settings.changed(recipe | changes)

    def _untrained_model(self):
        a, weights = self.attrs, self.weights
        common = {
            "length": max(self.inputs[f"{s}/words"].shape[1] for s in ("premise", "hypothesis")),
            "classes": len(weights["classifier/bias"]),
            "word_count": a["vocabulary"],
            "word_width": a["word_dim"],
        }
        if "hidden_dims" in a:
            return StackedEncoders(
                hidden_widths=a["hidden_dims"].tolist(),
                connection=a["connection"],
                dense_layers=a["dense_layers"],
                dense_width=a["dense_dim"],
                **common,
            )
        common["hidden_width"] = a["hidden_dim"]
        if "classifier_activation" in a:
            activation = a["classifier_activation"]
            return InferSent(dense_width=a["dense_dim"], dense_activation=activation, **common)
        return (DecomposableAttention if "attend/dense1/kernel" in weights else ESIM)(**common)

    def variables(self, model):
        yield model.word_table.embeddings, [("embedding/word", ...)]
        for name, layer in _layers(model).items():
            parts = {name: layer}
            if hasattr(layer, "directions"):
                forward, backward = layer.directions
                parts = {f"{name}/forward": forward, f"{name}/backward": backward}
            for prefix, part in parts.items():
                yield from ((w, [(f"{prefix}/{w.name}", ...)]) for w in part.weights)


def _layers(model):
    def numbered(prefix, layers):
        return {f"{prefix}{number}": layer for number, layer in enumerate(layers, 1)}

    names = ("encoder", "projection", "composition", "classifier")
    layers = {name: getattr(model, name) for name in names if hasattr(model, name)}
    for name in ("attend", "compare", "aggregate"):
        layers |= numbered(f"{name}/dense", getattr(model, name, []))
    hidden = [model.hidden] if isinstance(model, ESIM) else getattr(model, "hidden", [])
    return layers | numbered("encoder", getattr(model, "encoders", [])) | numbered("dense", hidden)
