"""Runs that are stopped, killed, or spread over processes."""

import errno
import json
import os
import random
import re
import shutil
import signal
import socket

import numpy as np
import pytest

from tests.forking import fork
from tests.helpers import (
    assert_same_weights,
    diin,
    eagerly,
    finish,
    has_logged,
    read_jsonl,
    wait_for,
)

STEPS = 150
NOISY = {"log_every": 4, "checkpoint_every": 1, "patience_epochs": 1000}


def timeless_metrics(run):
    return [line | {"pairs_per_second": 0} for line in read_jsonl(run / "metrics.jsonl")]


def test_a_killed_run_ends_like_an_undisturbed_one(toy, tmp_path, optimised):
    def command(run):
        return toy.command("sum-snli", run, STEPS, train_words=True, batch_size=4, **NOISY)

    calm, run, draw = tmp_path / "calm", tmp_path / "killed", random.Random(0)
    assert diin(*command(calm)).status == 0
    moments = [
        (8, signal.SIGKILL, lambda: any(run.glob(".checkpoint.*.partial.npz"))),
        (40, signal.SIGKILL, lambda: draw.random() < 0.02),
        (64, signal.SIGTERM, lambda: True),
        (92, signal.SIGINT, lambda: True),
    ]
    for step, number, is_time in moments:
        process = fork(*command(run))
        wait_for(has_logged(run, step), process)
        if number == signal.SIGTERM:
            assert "already training" in diin(*command(run)).refusal()
        wait_for(is_time, process, pause=0.0005)
        process.send_signal(number)
        result = finish(process)
        if number != signal.SIGKILL:
            assert result.status == 128 + number
            assert "stopped and saved" in result.err
        assert "Traceback" not in result.err
    assert "Resuming" in diin(*command(run)).err

    assert_same_weights(run, calm)
    assert not list(run.glob(".*partial*"))
    assert timeless_metrics(run) == timeless_metrics(calm)
    assert diin("predict", run, toy.dev_file).out == diin("predict", calm, toy.dev_file).out


@eagerly
def test_an_extended_diin_is_the_longer_run(toy, tmp_path):
    noisy = {"keep_rate": 0.7, "optimizer": "adadelta", "learning_rate": 0.5, "dense_blocks": 1}
    noisy |= {"highway_layers": 1, "batch_size": 32}  # three steps an epoch
    longer = toy.train("demo", tmp_path / "longer", 4, **noisy)
    toy.train("demo", tmp_path / "extended", 2, **noisy)
    assert_same_weights(toy.train("demo", tmp_path / "extended", 4, log_every=1, **noisy), longer)


@eagerly
def test_data_is_known_by_content_and_other_changes_are_refused(toy, gru_run, tmp_path):
    run = shutil.copytree(gru_run, tmp_path / "run")
    moved = shutil.copy(toy.train_file, tmp_path / "moved.jsonl")
    swaps = {toy.train_file: moved, toy.vectors: tmp_path / "deleted.txt"}
    command = [swaps.get(word, word) for word in toy.command("gru-single", run, 13)]
    assert "batch_size was 16, now 8" in diin(*command, "batch_size=8").refusal()
    assert "columns was" in diin(*command, "--id-column", "genre").refusal()
    assert diin(*command, "group_size=9", "eval_every=2").status == 0
    assert "has ended" in diin(*command, "--steps", 5).err
    assert json.loads((run / "run.json").read_text())["settings"]["steps"] == 13
    moved.write_text(moved.read_text().replace("baker", "pilot"))
    assert "the train data" in diin(*command).refusal()
    without_dev = [word for word in command if word not in ("--dev", toy.dev_file)]
    assert "the dev data was toy_dev.jsonl, now none." in diin(*without_dev).refusal()
    (run / "checkpoint.npz").unlink()
    assert "no checkpoint" in diin(*toy.command("gru-single", run)).refusal()


@eagerly
def test_checkpoints_are_also_written_by_time(toy, tmp_path, monkeypatch):
    saved, replace = [], os.replace
    monkeypatch.setattr(os, "replace", lambda a, b: (saved.append(str(b)), replace(a, b)))
    toy.train("sum-snli", tmp_path, 4, checkpoint_minutes=1e-9, train_words=True)
    assert saved.count(str(tmp_path / "checkpoint.npz")) == 4


@eagerly
def test_a_full_disk_leaves_the_last_checkpoint_whole(toy, gru_run, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    run = shutil.copytree(gru_run, tmp_path / "run")
    with monkeypatch.context() as patch:
        patch.setattr(np, "save", full)
        result = diin(*toy.command("gru-single", run, 14))
    assert result.status == 1
    assert "No space left" in result.err
    assert_same_weights(run, gru_run)
    assert "at step 12" in diin(*toy.command("gru-single", run, 14)).err


@eagerly
def test_a_loss_that_is_not_finite_stops_the_run(toy, tmp_path):
    diverging = {"optimizer": "sgd", "learning_rate": 1e30, "log_offset": 0, "checkpoint_every": 1}
    result = diin(*toy.command("gru-single", tmp_path, 5, **diverging))
    assert result.status == 1
    assert "not finite" in result.err
    with np.load(tmp_path / "checkpoint.npz") as stored:
        assert all(np.isfinite(stored[name]).all() for name in stored if name != "progress.json")


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def workers():
    """Behind a proxy that is down, which they must not need."""
    started, closed = [], f"http://{free_address()}"
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "grpc_proxy"), closed) | {"no_proxy": ""}

    def start_two(command):
        cluster = {"worker": [free_address(), free_address()]}
        for index in range(2):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            started.append(fork(*command, env=os.environ | proxies | {"TF_CONFIG": config}))
        return started[-2:]

    yield start_two
    for process in started:
        process.kill()
        process.communicate()


def test_one_device_two_devices_and_two_workers_agree(toy, tmp_path, workers):
    def command(name, **changes):
        # 90 pairs in batches of 89: the replicas do not divide one, and the other is one pair.
        plain = {"batch_size": 89, "keep_rate": 1, "train_words": True, **NOISY}
        flags = ["--test", toy.train_file]
        return toy.command("sum-snli", tmp_path / name, 36, flags, **plain, **changes)

    assert diin(*command("one")).status == 0
    assert "on CPU:0, CPU:1" in diin(*command("two", devices="none")).err

    chief, other = workers(command("workers"))
    wait_for(has_logged(tmp_path / "workers", 8), chief)
    other.kill()
    survivor = finish(chief)
    assert survivor.status == 1, survivor.err
    assert re.search("another worker has stopped.*worker 1 .* was killed", survivor.err)
    chief, other = map(finish, workers(command("workers")))
    assert (chief.status, other.status, other.out) == (0, 0, ""), (chief.err, other.err)
    assert "Resuming" in chief.err

    expected = json.loads((tmp_path / "one/results.json").read_text())["scores"]
    for name in ("two", "workers"):
        assert_same_weights(tmp_path / name, tmp_path / "one", tolerance=1e-5)
        assert json.loads((tmp_path / name / "results.json").read_text())["scores"] == expected
