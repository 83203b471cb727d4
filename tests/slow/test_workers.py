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
from contextlib import ExitStack

import pytest

from benchmarks.paths import ROOT
from diin_tf.engine.rendezvous import Rendezvous, meeting_workers
from diin_tf.engine.workers import Workers
from diin_tf.errors import Interrupted, RunError, UserError
from tests.forking import fork
from tests.helpers import diin, finish


@pytest.fixture
def addresses():
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        return tuple(f"127.0.0.1:{server.getsockname()[1]}" for server in servers)


@pytest.fixture
def in_thread():
    """Starts a worker that does `work` with its rendezvous, and gives its future."""

    def attend(workers, work):
        with Rendezvous(workers).attended() as rendezvous:
            return work(rendezvous)

    with ThreadPoolExecutor(3) as pool:
        yield lambda workers, work=join: pool.submit(attend, workers, work)


def join(rendezvous, **facts):
    with rendezvous.joining({"seed": 0} | facts):
        port = rendezvous.workers.host_and_port(rendezvous.workers.index)[1]
        socket.create_server(("127.0.0.1", port)).close()  # as TensorFlow will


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


def test_workers_meet_whatever_else_connects(addresses, in_thread):
    chief = in_thread(Workers(addresses, 0))
    while (stray := socket.socket()).connect_ex(Workers(addresses, 0).host_and_port(0)):
        stray.close()
        time.sleep(0.01)
    with stray:
        stray.sendall(b"GET / HTTP/1.1\r\n\r\n")
    others = [in_thread(Workers(addresses, index)) for index in (1, 2)]
    assert [worker.exception() for worker in (chief, *others)] == [None] * 3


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
    workers = [
        in_thread(Workers(addresses, index), failing(error) if index == culprit else join)
        for index in range(3)
    ]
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


def test_a_killed_worker_interrupts_one_that_is_still_preparing(addresses):
    script = f"""
import time
from diin_tf.engine.rendezvous import Rendezvous, Workers
with Rendezvous(Workers({addresses[:2]}, 1)).attended() as rendezvous, rendezvous.joining({{}}):
    print(flush=True)
    time.sleep(100)
"""
    with (
        subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE) as other,
        pytest.raises(RunError, match="worker 1 .* was killed"),
        Rendezvous(Workers(addresses[:2], 0)).attended() as rendezvous,
    ):
        with rendezvous.joining({}):
            other.stdout.readline()
        other.kill()
        busy()


def test_a_worker_that_hangs_while_joining_is_ended(addresses):
    script = f"""
import ctypes
from diin_tf.engine.rendezvous import Rendezvous, Workers
with Rendezvous(Workers({addresses[:1]}, 0)).attended() as rendezvous, rendezvous.joining({{}}):
    ctypes.PyDLL(None).sleep(100)  # keeps the interpreter's lock, as TensorFlow does
"""
    command, env = [sys.executable, "-c", script], os.environ | {"DIIN_JOIN_SECONDS": "1"}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == -signal.SIGKILL
    assert done.stderr.startswith("diin: error: a worker died while all were joining")


def test_sigterm_ends_a_worker_that_waits(addresses):
    before = signal.getsignal(signal.SIGTERM)
    with pytest.raises(Interrupted), Rendezvous(Workers(addresses, 0)).attended() as rendezvous:
        threading.Timer(0.1, signal.raise_signal, [signal.SIGTERM]).start()
        join(rendezvous)
    assert signal.getsignal(signal.SIGTERM) == before


@pytest.mark.parametrize(
    ("error", "is_failure"), [(RunError("disk"), True), (Interrupted("saved", 15), False)]
)
def test_in_training_a_failure_aborts_the_others_but_a_common_stop_does_not(
    addresses, in_thread, error, is_failure
):
    training, aborted = threading.Barrier(2), threading.Event()

    def begin(rendezvous):
        join(rendezvous)
        rendezvous.on_failure = aborted.set
        rendezvous.training_begins()
        training.wait()

    other = in_thread(Workers(addresses[:2], 1), lambda r: (begin(r), failing(error)(r)))
    with Rendezvous(Workers(addresses[:2], 0)).attended() as rendezvous:
        begin(rendezvous)
        assert other.exception() is error
        assert bool(rendezvous.cause(30 if is_failure else 0.3)) == aborted.is_set() == is_failure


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
    chief = in_thread(Workers(addresses[:2], 0))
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


def test_only_grpc_bypasses_the_proxy_and_only_meanwhile(addresses, monkeypatch):
    monkeypatch.delenv("no_grpc_proxy", raising=False)
    monkeypatch.setenv("no_proxy", "intranet")
    monkeypatch.setenv("TF_CONFIG", tf_config(addresses[:1], 0))
    before = dict(os.environ)
    with pytest.raises(KeyError), meeting_workers():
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
