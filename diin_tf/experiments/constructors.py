"""The default arguments of our networks, which stand only in their constructors."""

import ast
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any


@cache
def constructor_defaults(module: str) -> dict[str, Any]:
    """Those of the model in `keras_models.<module>`.

    They are read from the source, since importing it would import Keras, and `diin list` would
    take seconds.
    """
    package = find_spec("keras_models")
    assert package and package.origin
    source = Path(package.origin).with_name(f"{module}.py").read_text(encoding="utf-8")
    arguments = next(
        node.args
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.FunctionDef) and node.name == "__init__"
    )
    defaults = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return {argument.arg: ast.literal_eval(value) for argument, value in defaults if value}
