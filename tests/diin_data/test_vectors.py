import gzip
import zipfile

import numpy as np
import pytest

from diin_data.errors import InputError
from diin_data.reading.sources import Source
from diin_data.vectors import read_vectors

VECTORS = "the 1 2\n. . . 3 4\n\xa0 5 6\ndog 7 8\ncat oops 0\nthe 0 0\n"


@pytest.mark.parametrize("form", ["plain", "gz", "zip", "count line", "windows"])
def test_vectors(form, tmp_path):
    text = {
        "count line": "6 2\n" + VECTORS.replace("\n", " \n"),
        "windows": "\ufeff" + VECTORS.replace("\n", "\r\n") + "\r\n",
    }.get(form, VECTORS).encode()
    path = tmp_path / f"vectors.{form}"
    if form == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("vectors.txt", text)
    else:
        path.write_bytes(gzip.compress(text) if form == "gz" else text)
    words, matrix, warnings = read_vectors(Source(path), {"dog", "\xa0", "absent"}, first=2)
    assert words == ["the", ". . .", "\xa0", "dog"]
    assert matrix.tolist() == [[1, 2], [3, 4], [5, 6], [7, 8]]
    assert not warnings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a 1 2\nunwanted 3\n", "line 2"),
        ("a 0.1\nb 0.3 0.4\n", "line 2"),
        ("a 1 2\nb 3 x\n", "line 2"),
        ("a 1 nan\n", "not finite"),
        ("a,1,2\n", "single spaces"),
        ("a\t0.1 0.2 0.3\n", "single spaces"),
        ("5 3\na 1 2\n", "line 2"),
        ("5 2\n", "no vectors"),
        ("", "no vectors"),
    ],
)
def test_broken_vectors_are_refused(text, cause, tmp_path):
    (tmp_path / "v.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_vectors(Source(tmp_path / "v.txt"), {"a", "b"}, first=0)


@pytest.mark.parametrize("count", [1, 5000])
def test_a_wrong_count_line_is_a_warning(count, tmp_path):
    (tmp_path / "v.vec").write_text(f"{count} 2\né 1 2\n咖 3 4\n", "utf-8")
    words, matrix, (warning,) = read_vectors(Source(tmp_path / "v.vec"), set(), first=9)
    assert (words, matrix.tolist()) == (["é", "咖"], [[1, 2], [3, 4]])
    assert f"{count:,} words, but 2 follow" in warning


def binary(rows, end=b"\n"):
    body = (word.encode() + b" " + np.array(row, "<f4").tobytes() + end for word, row in rows)
    return f"{len(rows)} 2\n".encode() + b"".join(body)


@pytest.mark.parametrize("name", ["v.bin", "v.bin.gz", "v.zip", "v.w2v"])
@pytest.mark.parametrize("end", [b"\n", b""])
def test_binary_word2vec(name, end, tmp_path):
    rows = [("the", [1, 2]), ("cat", [0, 0]), ("café", [0.5, -4]), ("the", [9, 9])]
    data, path = binary(rows, end), tmp_path / name
    if name == "v.zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("v.bin", data)
    else:
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    words, matrix, _ = read_vectors(Source(path), {"café", "absent"}, first=1)
    assert (words, matrix.tolist()) == (["the", "café"], [[1, 2], [0.5, -4]])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (binary([("a", [1, 2]), ("b", [3, 4])])[:-4], "ends after 1 of its 2 vectors"),
        (binary([("a", [1, 2]), ("b", [3, np.inf])]), "'b' is not finite"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", r"\.vec file"),
        ("2 2\na 1 2\né 3 4\n".encode("latin-1"), "line 3: this is not UTF-8"),
    ],
)
def test_broken_binary_files_are_refused(data, cause, tmp_path):
    (tmp_path / "v.bin").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_vectors(Source(tmp_path / "v.bin"), set(), first=9)


@pytest.mark.parametrize("name", ["vector-count-a.vec", "vector-binary-a.bin"])
def test_the_reported_vectors(shared, name):
    words, matrix, _ = read_vectors(Source(shared / "inputs/reported" / name), set(), first=2)
    assert words == ["a", "the"]
    np.testing.assert_allclose(matrix[1], [0.1, 0.07, 0.04, 0.01], atol=1e-6)
