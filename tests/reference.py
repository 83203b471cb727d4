"""Reads a file of numbers recorded from the authors' code, and builds our model from it."""

import h5py
import numpy as np

from diin_tf.experiments import find
from keras_models import DIIN, GRUEncoders

SIDES = ("premise", "hypothesis")


def arrays_under(group):
    found = {}
    group.visititems(
        lambda name, x: found.update({name: x[()]}) if isinstance(x, h5py.Dataset) else None
    )
    return found


class Reference:
    """Reads only the root attributes, `inputs`, `labels` and `weights`."""

    def __init__(self, path):
        with h5py.File(path, "r") as file:
            self.attrs = {
                name: value.item() if isinstance(value, np.generic) else value
                for name, value in file.attrs.items()
            }
            self.inputs = arrays_under(file["inputs"])
            self.weights = arrays_under(file["weights"])
            self.labels = file["labels"][()]
        self.is_gru = "premise/gru/gates/kernel" in self.weights

    def batch(self):
        batch = {"label": self.labels}
        for path, array in self.inputs.items():
            side, name = path.split("/")
            if name == "pos":
                name, array = "tags", array.argmax(axis=-1) + array.any(axis=-1)
            elif name == "exact_match":
                name, array = "match", array[..., 0]
            batch[f"{side}_{'length' if name == 'lengths' else name}"] = array.astype("int32")
        return batch

    def settings(self, **changes):
        a = self.attrs
        recipe = {name: a[name] for name in ("learning_rate", "rho", "epsilon")}
        if self.is_gru:
            recipe["log_offset"] = a["log_offset"]
        else:
            recipe |= {
                "clip_norm": a["clip_norm"],
                "l2": a["l2_ratio"],
                "l2_full_step": a["l2_full_step"],
                "difference_penalty": a.get("difference_ratio", 0),
            }
        return find("gru-single" if self.is_gru else "diin").settings.changed(recipe | changes)

    def model(self):
        model = self._untrained_model()
        for variable, names in self.variables(model):
            variable.assign(self._joined(names).reshape(variable.shape))
        return model

    def _untrained_model(self):
        return self._gru() if self.is_gru else self._diin()

    def _gru(self):
        words, width = self.weights["embedding/word"].shape
        return GRUEncoders(
            classes=self.attrs["num_classes"],
            word_count=words,
            word_width=width,
            hidden_width=self.attrs["hidden_dim"],
            gru_layers=self.attrs["gru_layers"],
            dense_layers=self.attrs["dense_layers"],
            dense_width=self.attrs["dense_dim"],
        )

    def _diin(self):
        a, weights = self.attrs, self.weights
        if "embedding/word" in weights:
            kernel_size, char_width, filters = weights["char_conv/kernel"].shape
            features = {
                "word_count": weights["embedding/word"].shape[0],
                "word_width": weights["embedding/word"].shape[1],
                "train_words": bool(a["embeddings_trainable"]),
                "char_count": weights["embedding/char"].shape[0],
                "chars_per_word": self.inputs["premise/chars"].shape[-1],
                "char_width": char_width,
                "char_filters": filters,
                "char_kernel_size": kernel_size,
                "tag_count": self.inputs["premise/pos"].shape[-1],
                "exact_match": True,
            }
        else:
            size = self.inputs["premise/one_hot"].shape[-1]
            features = {"alphabet_size": size, "attention": False}
        network = (
            "highway_layers dense_blocks layers_per_block growth_rate scale_down_ratio"
            " transition_ratio"
        ).split()
        return DIIN(
            length=a["seq_length"],
            classes=a["num_classes"],
            keep_decay=1.0,
            **{name: a[name] for name in network},
            **features,
        )

    def variables(self, model):
        """Each of the model's variables, with the parts of the file's arrays that make it up."""
        layers = {"classifier": model.classifier}
        named = {}
        if model.word_table is not None:
            named["embedding/word"] = model.word_table.embeddings
        if self.is_gru:
            layers |= {f"dense{k}": layer for k, layer in enumerate(model.hidden, 1)}
            for side, projection, (gru,) in zip(SIDES, model.projections, model.grus, strict=True):
                layers[f"{side}/projection"] = projection.layer
                yield from _gru_parts(f"{side}/gru", gru.cell)
        else:
            _name_diin(model, layers, named)
        for name, layer in layers.items():
            named |= {f"{name}/kernel": layer.kernel, f"{name}/bias": layer.bias}
        for name, variable in named.items():
            yield variable, [(name, ...)]

    def _joined(self, parts):
        return np.concatenate([self.weights[name][where] for name, where in parts], axis=-1)

    def in_file_layout(self, model, value_of):
        """The values that `value_of` gives for our variables, under the file's names."""
        arrays = {}
        for variable, parts in self.variables(model):
            if (value := value_of(variable)) is None:
                continue
            start = 0
            for name, where in parts:
                target = arrays.setdefault(name, np.zeros_like(self.weights[name]))[where]
                target[...] = value[..., start : start + target.shape[-1]].reshape(target.shape)
                start += target.shape[-1]
        return arrays


def _gru_parts(prefix, cell):
    """Keras orders its columns update, reset, candidate; the file has reset first."""
    h = cell.units
    for variable, kind, rows in (
        (cell.kernel, "kernel", (slice(None, -h),)),
        (cell.recurrent_kernel, "kernel", (slice(-h, None),)),
        (cell.bias, "bias", ()),
    ):
        columns = [("gates", slice(h, None)), ("gates", slice(h)), ("candidate", slice(None))]
        yield variable, [(f"{prefix}/{part}/{kind}", (*rows, cut)) for part, cut in columns]


def _name_diin(model, layers, named):
    if model.char_table is not None:
        named["embedding/char"] = model.char_table.embeddings
        layers["char_conv"] = model.char_cnn
    for index, highway in enumerate(model.highways):
        layers[f"highway/{index}/transform"] = highway.transform
        layers[f"highway/{index}/gate"] = highway.gate
    for side, attention, fuse in zip(SIDES, model.attentions, model.fuse_gates, strict=False):
        layers[f"{side}/attention"] = attention
        for part, affines in (("input", fuse.of_input), ("attended", fuse.of_attended)):
            for gate, affine in zip("zrf", affines, strict=True):
                named[f"{side}/fuse/{gate}/{part}_kernel"] = affine.kernel
                named[f"{side}/fuse/{gate}/{part}_bias"] = affine.bias
    named["densenet/scale_down/kernel"] = model.densenet.scale_down_kernel
    named["densenet/scale_down/bias"] = model.densenet.scale_down_bias
    for n, block in enumerate(model.densenet.blocks, 1):
        named[f"densenet/transition{n}/kernel"] = block.transition_kernel
        named[f"densenet/transition{n}/bias"] = block.transition_bias
        for k, (kernel, bias) in enumerate(zip(block.kernels, block.biases, strict=True), 1):
            named[f"densenet/block{n}/layer{k}/kernel"] = kernel
            named[f"densenet/block{n}/layer{k}/bias"] = bias
