"""Names a model's layers and weights by the attributes that lead to them.

Keras's own paths hold counters (`dense_12`), which depend on what the process built before.
"""

from collections.abc import Iterator, Mapping, Sequence

import keras


def _contents(value: object, path: str) -> Iterator[tuple[str, keras.Layer | keras.Variable]]:
    """Each layer and variable at or below `value`, with a layer after all that it holds."""
    children: Mapping[str, object] | Mapping[int, object] = {}
    if isinstance(value, keras.Layer):
        children = {name: x for name, x in sorted(vars(value).items()) if name[0] != "_"}
        if isinstance(value, keras.Sequential):
            children = dict(enumerate(value.layers))
    elif isinstance(value, Mapping):
        children = value
    elif isinstance(value, Sequence) and not isinstance(value, str):
        children = dict(enumerate(value))
    for name, child in children.items():
        yield from _contents(child, f"{path}/{name}")
    if isinstance(value, keras.Layer | keras.Variable):
        yield path, value


def sublayers(model: keras.Layer) -> list[tuple[str, keras.Layer]]:
    return [(path, x) for path, x in _contents(model, "") if isinstance(x, keras.Layer)]


def weights_by_path(model: keras.Layer) -> dict[str, keras.Variable]:
    """All of `model.weights`, in that order, under paths such as `highways/0/gate/kernel`."""
    paths: dict[int, str] = {}
    for path, part in _contents(model, ""):
        if isinstance(part, keras.Variable):
            paths.setdefault(id(part), path)
            continue
        # What a layer keeps in private attributes goes by its name, or else by its position.
        hidden = [weight for weight in part.weights if id(weight) not in paths]
        is_clear = len({weight.name for weight in hidden}) == len(hidden)
        for index, weight in enumerate(hidden):
            paths[id(weight)] = f"{path}/{weight.name if is_clear else index}"
    return {paths[id(weight)].removeprefix("/"): weight for weight in model.weights}


def stored_weights(model: keras.Layer) -> dict[str, keras.Variable]:
    """`weights_by_path`, without the weights that stay as a pretrained checkpoint has them."""
    lists = (getattr(layer, "borrowed_weights", ()) for _, layer in sublayers(model))
    borrowed = {id(weight) for weights in lists for weight in weights}
    return {path: w for path, w in weights_by_path(model).items() if id(w) not in borrowed}
