"""Against a server on the loopback address, with archives laid out like the real ones."""

import hashlib
import io
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import urllib3

from benchmarks.samples import narrow
from diin_data import downloads
from diin_data.errors import InputError
from tests.helpers import diin


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests = {}, []
        self.cut_after, self.knows_ranges = None, True
        self.errors, self.always_cuts = [], False


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, wanted = self.server, self.headers["Range"]
        server.requests.append((self.path, wanted))
        if server.errors:
            return self.send_error(server.errors.pop(0))
        if self.path not in server.files:
            return self.send_error(404)
        start = int(wanted.removeprefix("bytes=")[:-1]) if wanted and server.knows_ranges else 0
        body = server.files[self.path][start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: server.cut_after])
        if not server.always_cuts:
            server.cut_after = None

    def log_message(self, *_):
        pass


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.fixture
def waits(monkeypatch):
    """The seconds that retries would have waited."""
    waited = []
    clock = SimpleNamespace(sleep=waited.append, time=time.time)
    monkeypatch.setattr(urllib3.util.retry, "time", clock)
    return waited


@pytest.fixture
def server(toy, monkeypatch, waits):
    server = Server()
    snli = dict.fromkeys(downloads.ARCHIVES["snli"].members.values(), toy.train_file.read_bytes())
    snli |= {"snli_1.0/Icon\r": "", "__MACOSX/snli_1.0/._README.txt": bytes(300_000)}
    contents = {"snli": snli, "glove.42B": {"glove.42B.300d.txt": toy.vectors.read_bytes()}}
    for key, real in list(downloads.ARCHIVES.items()):
        data = server.files[f"/{real.name}"] = zipped(contents.get(key, {}))
        sums = {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        monkeypatch.setitem(
            downloads.ARCHIVES, key, replace(real, url=f"{server.url}/{real.name}", **sums)
        )
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def prepare(folder):
    return diin("prepare", "gru-single", "--data-dir", folder)


def test_prepare_fetches_all_that_training_needs(server, tmp_path, monkeypatch):
    first_line = prepare(tmp_path).err.splitlines()[0]
    assert "snli_1.0.zip (0 MB), glove.42B.300d.zip (0 MB)" in first_line
    server.files.clear()
    glove = replace(downloads.ARCHIVES["glove.42B"], size=10**9)  # as large as the official one
    monkeypatch.setitem(downloads.ARCHIVES, "glove.42B", glove)
    words = ["--data-dir", tmp_path, "--run-dir", tmp_path / "run", "--steps", 1]
    result = diin("train", "gru-single", *words, "--set", *narrow("gru-single"))
    assert "test accuracy on snli_1.0_test" in result.out
    assert "without unknown words" in result.out
    assert len(server.requests) == 2

    # These files have the official names, and must not pass for the official files.
    assert diin("report", tmp_path / "run", "--out", tmp_path).status == 0
    differences = (tmp_path / "runs.csv").read_text()
    assert "train: snli_1.0_train.jsonl" in differences
    assert "vectors: glove.42B.300d.txt" in differences


def test_unpacked_files_are_used(server, tmp_path):
    for data in server.files.values():
        zipfile.ZipFile(io.BytesIO(data)).extractall(tmp_path)
    assert prepare(tmp_path).status == 0
    assert not server.requests


@pytest.mark.parametrize("knows_ranges", [True, False])
def test_a_cut_connection_is_resumed(server, tmp_path, knows_ranges):
    server.cut_after, server.knows_ranges = 200_000, knows_ranges
    assert prepare(tmp_path).status == 0
    assert server.requests[1][1].startswith("bytes=")
    assert (tmp_path / "snli_1.0.zip").read_bytes() == server.files["/snli_1.0.zip"]


@pytest.mark.parametrize("fault", ["SHA-256", "404", "no connection"])
def test_a_failure_says_where_to_put_the_file(server, tmp_path, fault):
    if fault == "SHA-256":
        server.files["/snli_1.0.zip"] = server.files["/snli_1.0.zip"][::-1]
    elif fault == "404":
        server.files.clear()
    else:
        server.shutdown()
        server.server_close()
    message, target = prepare(tmp_path).refusal(), tmp_path / "snli_1.0.zip"
    assert all(part in message for part in (fault, f"{server.url}/snli_1.0.zip", str(target)))
    assert not target.exists()


def test_a_busy_server_is_asked_again_after_longer_and_longer_waits(server, waits, tmp_path):
    server.errors = [429, 500, 503, 502]
    downloads.download(downloads.ARCHIVES["snli"], tmp_path)
    assert (tmp_path / "snli_1.0.zip").read_bytes() == server.files["/snli_1.0.zip"]
    assert waits == [2, 4, 8]


@pytest.mark.parametrize(("status", "requests"), [(503, 5), (403, 1)])
def test_a_lasting_error_is_named(server, tmp_path, status, requests):
    server.errors = [status] * 9
    with pytest.raises(InputError, match=f"{status} "):
        downloads.download(downloads.ARCHIVES["snli"], tmp_path)
    assert len(server.requests) == requests


@pytest.mark.parametrize(("cut_after", "knows_ranges"), [(0, True), (200_000, False)])
def test_replies_that_bring_nothing_new_are_given_up(
    server, waits, tmp_path, cut_after, knows_ranges
):
    server.cut_after, server.knows_ranges, server.always_cuts = cut_after, knows_ranges, True
    with pytest.raises(InputError, match="connection was cut"):
        downloads.download(downloads.ARCHIVES["snli"], tmp_path)
    assert waits == [2, 4, 8]


def test_a_data_folder_that_cannot_be_written_is_named(server, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write to .*file/data"):
        downloads.download(downloads.ARCHIVES["snli"], tmp_path / "file/data")


def test_two_runs_download_once(server, tmp_path):
    with ThreadPoolExecutor() as pool:
        list(pool.map(downloads.download, [downloads.ARCHIVES["snli"]] * 2, [tmp_path] * 2))
    assert len(server.requests) == 1
    assert (tmp_path / "snli_1.0.zip").read_bytes() == server.files["/snli_1.0.zip"]
