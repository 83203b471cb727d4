"""Two workers, each in a network namespace of its own, joined by one link."""

import json
import os
import shutil
import subprocess

import pytest

from tests.forking import fork
from tests.helpers import assert_same_weights, diin, finish, wait_for

ADDRESSES = ["192.0.2.1", "192.0.2.2"]  # reserved for examples


def ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)


@pytest.fixture
def hosts():
    names = [f"diin-{os.getpid()}-{index}" for index in range(2)]
    try:
        try:
            for name in names:
                ip("netns", "add", name)
            ip(
                "-n",
                names[0],
                "link",
                "add",
                "wire",
                "type",
                "veth",
                "peer",
                "wire",
                "netns",
                names[1],
            )
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("cannot make network namespaces; that needs root and iproute2")
        for name, address in zip(names, ADDRESSES, strict=True):
            ip("-n", name, "address", "add", f"{address}/24", "dev", "wire")
            for link in ("lo", "wire"):
                ip("-n", name, "link", "set", link, "up")
        yield names
    finally:
        for name in names if shutil.which("ip") else ():
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


def test_two_hosts_stop_when_their_link_is_cut_and_resume_when_it_is_back(hosts, toy, tmp_path):
    def command(name):
        changes = {"train_words": True, "log_every": 1, "patience_epochs": 1000, "keep_rate": 1}
        return toy.command("sum-snli", tmp_path / name, 100, **changes)

    def worker(index):
        cluster = {"worker": [f"{address}:23456" for address in ADDRESSES]}
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        env = os.environ | {"TF_CONFIG": config}
        return fork(*command("hosts"), env=env, network=hosts[index])

    workers = [worker(0), worker(1)]
    try:
        wait_for((tmp_path / "hosts/best.keras").exists, workers[0])
        ip("-n", hosts[1], "link", "set", "wire", "down")
        assert diin(*command("alone")).status == 0  # meanwhile
        for result in map(finish, workers):
            assert result.status == 1 and "Traceback" not in result.err
            assert "cannot be reached" in result.err.splitlines()[-1]

        ip("-n", hosts[1], "link", "set", "wire", "up")
        workers = [worker(0), worker(1)]
        chief, other = map(finish, workers)
    finally:
        for process in workers:
            process.kill()
    assert (chief.status, other.status) == (0, 0), (chief.err, other.err)
    assert "Resuming" in chief.err
    assert_same_weights(tmp_path / "hosts", tmp_path / "alone", tolerance=1e-5)
