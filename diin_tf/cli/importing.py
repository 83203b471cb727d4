"""`--import`: runs a user's own file, which registers their models."""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from diin_tf.engine.process import start_tensorflow
from diin_tf.errors import UserError


def import_user_code(name: str) -> None:
    """`name` is a Python file, or a module. An error in its code shows its traceback."""
    start_tensorflow()  # before their code imports Keras
    path = Path(name).expanduser()
    if path.suffix == ".py":
        _import_file(path)
        return
    _search_last(Path.cwd())
    try:
        import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):  # one that their module imports
            raise
        raise UserError(f"--import: there is no module {name}, and it is no .py file") from None


def _import_file(path: Path) -> None:
    spec = spec_from_file_location(f"diin_tf_user_{path.stem}", path)
    if not (path.is_file() and spec and spec.loader):
        raise UserError(f"--import: there is no file {path}")
    _search_last(path.resolve().parent)  # it may import its neighbours
    sys.modules[spec.name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)


def _search_last(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
