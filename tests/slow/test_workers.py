"""How workers find and meet each other, and how they end when one fails."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from benchmarks.paths import ROOT
from diin_tf.engine.rendezvous import Rendezvous, meeting_workers
from diin_tf.engine.workers import Workers
from diin_tf.errors import Interrupted, RunError, UserError
from tests.forking import fork
from tests.helpers import diin, finish, wait_for


@pytest.fixture
def addresses():
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        return tuple(f"127.0.0.1:{server.getsockname()[1]}" for server in servers)


@pytest.fixture(autouse=True)
def _in_the_runs_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("diin_tf.engine.rendezvous._PAUSE_SECONDS", 0.05)
    monkeypatch.setattr("diin_tf.engine.rendezvous._joined", set())


def attending(workers, folder="runs"):
    return Rendezvous(workers, Path(folder).absolute()).attended()


@pytest.fixture
def in_thread():
    """Starts a worker that does `work` with its rendezvous, and gives its future."""

    def attend(workers, work, folder):
        with attending(workers, folder) as rendezvous:
            return work(rendezvous)

    with ThreadPoolExecutor(3) as pool:
        yield lambda workers, work=join, folder="runs": pool.submit(attend, workers, work, folder)


def join(rendezvous, **facts):
    with rendezvous.joining({"seed": 0} | facts):
        pass


def failing(error):
    def work(_):
        raise error

    return work


def busy():
    """Stands for a long download. Only an exception from outside ends it in time."""
    for _ in range(6000):
        time.sleep(0.01)
    pytest.fail("the worker went on")


def tf_config(addresses, index):
    task = {"type": "worker", "index": index}
    return json.dumps({"cluster": {"worker": addresses}, "task": task})


def test_the_notes_of_an_earlier_attempt_do_not_count(addresses, in_thread, monkeypatch):
    first = [in_thread(Workers(addresses, i), failing(UserError("old"))) for i in range(3)]
    assert all(worker.exception() for worker in first)
    second = [in_thread(Workers(addresses, index)) for index in range(3)]
    assert [worker.exception() for worker in second] == [None] * 3
    monkeypatch.setenv("DIIN_JOIN_SECONDS", "1")  # their notes still say that they are ready
    assert "did not start" in str(in_thread(Workers(addresses, 0)).exception())


@pytest.mark.parametrize("culprit", [0, 2])
@pytest.mark.parametrize(
    ("error", "told"),
    [
        (UserError("no file x"), "failed: no file x"),
        (KeyError("bug"), "failed: KeyError: 'bug'"),
        (Interrupted("stopped", signal.SIGTERM), "was stopped"),
    ],
)
def test_all_end_with_the_cause_of_one(addresses, in_thread, culprit, error, told):
    started = threading.Barrier(3)

    def work(rendezvous):
        started.wait()
        (failing(error) if rendezvous.workers.index == culprit else join)(rendezvous)

    workers = [in_thread(Workers(addresses, index), work) for index in range(3)]
    assert workers.pop(culprit).exception() is error
    for worker in workers:
        assert str(worker.exception()) == f"worker {culprit} ({addresses[culprit]}) {told}"


def test_a_worker_that_never_starts_is_named(addresses, in_thread, monkeypatch):
    monkeypatch.setenv("DIIN_JOIN_SECONDS", "2")
    for worker in [in_thread(Workers(addresses, index)) for index in (0, 2)]:
        assert str(worker.exception()).startswith(f"worker 1 ({addresses[1]}) did not start")


def test_workers_with_different_jobs_do_not_join(addresses, in_thread):
    chief = in_thread(Workers(addresses[:2], 0))
    other = in_thread(Workers(addresses[:2], 1), lambda rendezvous: join(rendezvous, seed=1))
    assert all("other values for seed" in str(worker.exception()) for worker in (chief, other))


def test_a_killed_worker_interrupts_one_that_is_still_preparing(addresses, monkeypatch):
    script = f"""
import time
from diin_tf.engine.rendezvous import Path, Rendezvous, Workers
with Rendezvous(Workers({addresses[:2]}, 1), Path("{Path("runs").absolute()}")).attended():
    print(flush=True)
    time.sleep(100)
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        monkeypatch.setenv("DIIN_JOIN_SECONDS", "3")
        with (
            pytest.raises(RunError, match="worker 1 .* was killed"),
            attending(Workers(addresses[:2], 0)),
        ):
            (note,) = Path("runs/.workers").glob(f"*{addresses[1].split(':')[1]}.json")
            for _ in range(3):  # until this worker has surely seen it change
                before = note.read_text()
                wait_for(lambda before=before: note.read_text() != before, other)
            other.kill()
            busy()


def test_a_worker_that_hangs_while_joining_is_ended(addresses):
    script = f"""
import ctypes
from diin_tf.engine.rendezvous import Path, Rendezvous, Workers
rendezvous = Rendezvous(Workers({addresses[:1]}, 0), Path("{Path("runs").absolute()}"))
with rendezvous.attended(), rendezvous.joining({{}}):
    ctypes.PyDLL(None).sleep(100)  # keeps the interpreter's lock, as TensorFlow does
"""
    command, env = [sys.executable, "-c", script], os.environ | {"DIIN_JOIN_SECONDS": "1"}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == -signal.SIGKILL
    assert done.stderr.startswith("diin: error: the workers did not connect")


def test_sigterm_ends_a_worker_that_waits(addresses):
    before = signal.getsignal(signal.SIGTERM)
    with pytest.raises(Interrupted), attending(Workers(addresses, 0)) as rendezvous:
        threading.Timer(0.1, signal.raise_signal, [signal.SIGTERM]).start()
        join(rendezvous)
    assert signal.getsignal(signal.SIGTERM) == before


@pytest.mark.parametrize(
    ("error", "is_failure"), [(RunError("disk"), True), (Interrupted("saved", 15), False)]
)
def test_in_training_a_failure_aborts_the_others_but_a_common_stop_does_not(
    addresses, in_thread, error, is_failure
):
    training, reported = threading.Barrier(2), []

    def train(rendezvous):
        join(rendezvous)
        rendezvous.abort_others = reported.append
        rendezvous.training_begins()
        training.wait()
        if rendezvous.workers.index == 1:
            raise error
        return rendezvous

    chief, other = (in_thread(Workers(addresses[:2], index), train) for index in range(2))
    assert other.exception() is error
    cause = f"worker 1 ({addresses[1]}) failed: disk"
    assert [cause in message for message in reported] == [True] * is_failure
    # The note holds it too, since TensorFlow may only say that the connection is lost.
    assert chief.result().cause("lost") == (cause if is_failure else "lost")


def test_a_busy_port_is_one_line_for_all(addresses, in_thread, monkeypatch):
    monkeypatch.setenv("TF_CONFIG", tf_config(addresses[:2], 0))
    host, port = Workers(addresses, 0).host_and_port(0)
    with socket.create_server((host, port)):
        other = in_thread(Workers(addresses[:2], 1))
        line = f"port {port} of worker 0 ({addresses[0]}) is in use"
        assert line in diin("train", "gru-single").refusal()
        assert line in str(other.exception())


@pytest.mark.parametrize("flags", [[], ["--teacher", "pretrained"]], ids=["plain", "taught"])
@pytest.mark.parametrize(("text", "cause"), [(None, "there is no file"), ("{oops\n", "line 1")])
def test_bad_input_is_found_before_joining(
    addresses, in_thread, toy, tmp_path, monkeypatch, flags, text, cause
):
    if text:
        (tmp_path / "bad.jsonl").write_text(text)
    monkeypatch.setenv("TF_CONFIG", tf_config(addresses[:2], 1))
    chief = in_thread(Workers(addresses[:2], 0), folder="run")
    flags = ["--test", tmp_path / "bad.jsonl", *flags]
    assert cause in diin(*toy.command("gru-single", tmp_path / "run", 1, flags)).refusal()
    assert cause in str(chief.exception())


def test_a_worker_that_fails_after_joining_ends_the_other(addresses, toy, tmp_path):
    def worker(index, teacher):
        command = toy.command("sum-snli", tmp_path / "run", 1, ["--teacher", teacher])
        return fork(*command, env=os.environ | {"TF_CONFIG": tf_config(addresses[:2], index)})

    chief, other = map(finish, [worker(0, "pretrained"), worker(1, tmp_path / "nowhere")])
    assert "nowhere" in other.refusal()
    assert chief.status == 1 and "Traceback" not in chief.err
    assert re.search("worker 1 .* failed: .*nowhere", chief.err.splitlines()[-1])


@pytest.fixture
def training(addresses, toy, tmp_path):
    """Two workers in the middle of a run."""
    endless = {"checkpoint_every": 1, "patience_epochs": 9999}
    command = toy.command("sum-snli", tmp_path / "run", 10_000, **endless)
    configs = [tf_config(addresses[:2], index) for index in range(2)]
    workers = [fork(*command, env=os.environ | {"TF_CONFIG": config}) for config in configs]
    try:
        wait_for((tmp_path / "run/checkpoint.npz").exists, workers[0])
        yield workers
    finally:
        for worker in workers:
            worker.kill()


def test_sigterm_to_one_worker_stops_all_and_the_run_is_saved(training):
    training[1].send_signal(signal.SIGTERM)
    chief, other = map(finish, training)
    assert chief.status == other.status == 128 + signal.SIGTERM
    assert "stopped and saved" in chief.err.splitlines()[-1]


def test_a_chief_that_fails_in_training_ends_the_other_with_its_cause(training, tmp_path):
    checkpoint = tmp_path / "run/checkpoint.npz"
    while not checkpoint.is_dir():  # so that the next one cannot be written
        checkpoint.unlink()
        with suppress(FileExistsError):
            checkpoint.mkdir()
    for result in map(finish, training):
        assert result.status == 1 and "Traceback" not in result.err
        assert "cannot write to" in result.err.splitlines()[-1]
    assert "worker 0 (" in result.err.splitlines()[-1]


def test_only_grpc_bypasses_the_proxy_and_only_meanwhile(addresses, monkeypatch):
    monkeypatch.delenv("no_grpc_proxy", raising=False)
    monkeypatch.setenv("no_proxy", "intranet")
    monkeypatch.setenv("TF_CONFIG", tf_config(addresses[:1], 0))
    before = dict(os.environ)
    with pytest.raises(KeyError), meeting_workers(None):
        assert os.environ == before | {"no_grpc_proxy": "127.0.0.1,localhost,intranet"}
        raise KeyError
    assert os.environ == before


def test_a_chief_in_tf_config_comes_first(monkeypatch):
    cluster = {"worker": ["b:2", "[::1]:3"], "chief": ["a:1"]}
    task = {"type": "worker", "index": 1}
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": cluster, "task": task}))
    assert Workers.find() == Workers(("a:1", "b:2", "[::1]:3"), 2)
    assert Workers.find().host_and_port(2) == ("::1", 3)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("TF_CONFIG", "{", "does not describe a cluster"),
        ("TF_CONFIG", "{}", '"cluster" and "task"'),
        ("TF_CONFIG", tf_config(["a", "b"], 0), "not HOST:PORT"),
        ("TF_CONFIG", tf_config(["a:1", "a:1"], 0), "two workers have"),
        ("TF_CONFIG", tf_config(["a:1", "b:1"], 2), "none of its 2 workers"),
        ("DIIN_WORKERS", "2", "can only be slurm"),
        ("DIIN_WORKERS", "slurm", "srun"),
    ],
)
def test_a_wrong_description_is_refused(name, value, cause, monkeypatch):
    monkeypatch.delenv("SLURM_STEP_NODELIST", raising=False)
    monkeypatch.setenv(name, value)
    assert cause in diin("train", "gru-single").refusal()


def test_a_slurm_step_is_a_cluster_only_when_asked(tmp_path, monkeypatch):
    (tool := tmp_path / "scontrol").write_text("#!/bin/sh\nprintf 'n9\\nn10\\nn11\\n'\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    step = {"STEP_NODELIST": "n[9-11]", "STEP_TASKS_PER_NODE": "2(x2),1", "JOB_ID": "751"}
    for name, value in (step | {"NODEID": "1", "LOCALID": "1"}).items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert Workers.find() is None
    monkeypatch.setenv("DIIN_WORKERS", "slurm")
    expected = "n9:20016", "n9:20017", "n10:20016", "n10:20017", "n11:20016"
    assert Workers.find() == Workers(expected, 3)
    monkeypatch.setenv("SLURM_STEP_TASKS_PER_NODE", "1")
    assert Workers.find() is None
