"""With a stand-in for NLTK's downloader, or with the real one and no way to connect."""

import os
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nltk
import pytest

from diin_data import nltk_data
from diin_data.errors import InputError
from diin_data.nltk_data import TAGGER, WORDNET

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(autouse=True)
def first_run_on_ubuntu(monkeypatch):
    def unreachable(*_, **__):
        raise socket.gaierror("no network")

    monkeypatch.setattr(socket, "getaddrinfo", unreachable)
    monkeypatch.setattr(nltk.data, "path", [])
    for name in list(os.environ):
        if "PROX" in name.upper():
            monkeypatch.delenv(name)
    before = os.umask(0o002)
    yield
    os.umask(before)


def install(package, folder):
    if package == "wordnet":
        Path(folder, "corpora").mkdir(parents=True)
        with zipfile.ZipFile(Path(folder, "corpora/wordnet.zip"), "w") as archive:
            archive.writestr("wordnet/README", "")
    else:
        Path(folder, TAGGER).mkdir(parents=True)
        Path(folder, TAGGER, "weights.json").touch()


@pytest.fixture
def fetched(monkeypatch):
    packages = []

    def download(package, folder, **_):
        packages.append(package)
        install(package, folder)

    monkeypatch.setattr(nltk, "download", download)
    return packages


def test_threads_fetch_the_data_once_and_nltk_accepts_it(tmp_path, fetched):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(nltk_data.require, [[WORDNET, TAGGER]] * 8, [tmp_path] * 8))
    assert fetched == ["wordnet", "averaged_perceptron_tagger_eng"]
    assert nltk.data.path == [str(tmp_path / "nltk_data")]
    assert nltk.data.find(f"{TAGGER}/weights.json")
    assert nltk.data.find(f"{WORDNET}.zip/wordnet/README")


def test_data_that_is_there_needs_no_writing(tmp_path):
    os.umask(0o022)
    install("wordnet", tmp_path / "nltk_data")
    before = sorted(tmp_path.rglob("*"))
    nltk_data.require([WORDNET], tmp_path)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("place", ["data/nltk_data", "mine"])
def test_a_group_writable_folder_is_named_with_a_remedy_that_works(tmp_path, place):
    folder = tmp_path / place
    install("tagger", folder)
    nltk.data.path.append(str(tmp_path / "mine"))
    refusal = pytest.warns(RuntimeWarning, match=f"{folder}.*writable by")
    with refusal, pytest.raises(InputError, match="chmod -R go-w"):
        nltk_data.require([TAGGER], tmp_path / "data")
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)
    nltk_data.require([TAGGER], tmp_path / "data")


def test_a_failed_download_says_where_to_put_the_data(tmp_path):
    with pytest.raises(InputError, match=f"{tmp_path}/nltk_data/{WORDNET}.*NLTK_DATA") as caught:
        nltk_data.require([WORDNET], tmp_path)
    assert "proxy" not in str(caught.value)
    assert nltk.data.path == [str(tmp_path / "nltk_data")]


def test_a_proxy_is_named_and_left_to_the_user(tmp_path, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://proxy.invalid:3128")
    choices = "proxy.*NLTK_ALLOW_PROXIED_URLOPEN.*unpack.*NLTK_DATA"
    with pytest.raises(InputError, match=choices):
        nltk_data.require([WORDNET], tmp_path)
    assert "NLTK_ALLOW_PROXIED_URLOPEN" not in os.environ
    assert not nltk.pathsec.ALLOW_PROXIED_FETCH
