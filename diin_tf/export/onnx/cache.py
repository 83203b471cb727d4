"""Keeps a written model in the cache, with a checksum: ONNX Runtime would run damaged weights."""

import zlib
from collections.abc import Callable
from pathlib import Path

import onnxruntime as ort

from diin_data.files import cached
from diin_tf.export.onnx.sessions import open_session

_CHUNK = 1 << 20


def cached_session(path: Path, write_model: Callable[[Path], None]) -> ort.InferenceSession:
    def write(partial: Path) -> None:
        write_model(partial)
        with partial.open("ab") as file:
            file.write(_seal(partial, partial.stat().st_size))

    return cached(path, write, _read)


def _read(path: Path) -> ort.InferenceSession:
    size = path.stat().st_size - len(_seal(path, 0))
    with path.open("rb") as file:
        file.seek(size)
        if file.read() != _seal(path, size):
            raise ValueError(f"{path} is damaged")
    return open_session(path)


def _seal(path: Path, size: int) -> bytes:
    """The checksum of the file's first bytes, as a model's `doc_string`, which may come last."""
    checksum = 0
    with path.open("rb") as file:
        for start in range(0, size, _CHUNK):
            checksum = zlib.crc32(file.read(min(_CHUNK, size - start)), checksum)
    return b"\x32\x08%08x" % checksum  # protobuf's field 6, with 8 bytes
