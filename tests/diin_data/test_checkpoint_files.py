"""Finding an encoder's files in the hub's cache, and what is said when they cannot be had."""

import hashlib
from contextlib import suppress

import huggingface_hub.constants
import pytest

from diin_data.encoders import checkpoint
from diin_data.encoders.checkpoint import NLI_DEBERTA, Checkpoint
from diin_tf import UserError

REVISION = "a" * 40


@pytest.fixture
def cached_file(tmp_path, monkeypatch):
    """Where the hub's cache would keep a pinned file. The hub itself is out of reach."""
    sums = {"config.json": hashlib.sha256(b"right").hexdigest()}
    monkeypatch.setitem(checkpoint.PINNED, "owner/name", (REVISION, sums))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    folder = tmp_path / "models--owner--name" / "snapshots" / REVISION
    folder.mkdir(parents=True)
    return folder / "config.json"


def test_a_downloaded_file_needs_no_network(cached_file):
    cached_file.write_bytes(b"right")
    assert Checkpoint("owner/name").file("config.json") == cached_file


def test_without_the_hub_the_error_names_the_two_ways_on(cached_file):
    with pytest.raises(UserError, match="cannot be reached.*diin export.*`pretrained`"):
        Checkpoint("owner/name").file("config.json")


@pytest.mark.parametrize("served", [b"right", b"other"])
def test_a_damaged_file_is_fetched_again_and_checked(served, cached_file, monkeypatch):
    def download(repository, filename, revision, force_download):
        assert (revision, force_download) == (REVISION, True)
        cached_file.write_bytes(served)
        return str(cached_file)

    cached_file.write_bytes(b"rig")
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    if served == b"right":
        assert Checkpoint("owner/name").file("config.json").read_bytes() == b"right"
    else:
        with pytest.raises(UserError, match="pinned SHA-256"):
            Checkpoint("owner/name").file("config.json")


def test_a_folder_that_lacks_a_file_is_named(tmp_path):
    with pytest.raises(UserError, match="has no model.safetensors"):
        Checkpoint(str(tmp_path)).file("model.safetensors")
    with pytest.raises(UserError, match="neither a folder nor a name"):
        Checkpoint(str(tmp_path / "absent")).file("config.json")


def test_a_folder_never_stands_in_for_a_pinned_encoder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / NLI_DEBERTA).mkdir(parents=True)
    (folder / "config.json").write_text("{}")
    with suppress(UserError):  # without the hub
        assert Checkpoint(NLI_DEBERTA).file("config.json").read_text() != "{}"
