"""The command in a process of its own, forked from one that has already imported TensorFlow."""

import ctypes
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(
    ["diin_tf.cli.studying", "diin_tf.report.writing", "diin_tf.training.start"]
)


def fork(*words, env=None, network=None):
    """As `start`, and some ten seconds cheaper. `network` names a network namespace."""
    return _Forked([str(word) for word in words], dict(env or os.environ), network)


class _Forked:
    """As much of `Popen` as `finish` and `wait_for` use."""

    def __init__(self, words, env, network):
        self._outputs = [tempfile.NamedTemporaryFile("r") for _ in range(2)]  # noqa: SIM115
        paths = [file.name for file in self._outputs]
        self._process = _SERVER.Process(target=_run, args=(words, env, network, paths))
        self._process.start()

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def communicate(self, text=None, timeout=None):
        assert text is None, "a forked command has no standard input"
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("diin", timeout)
        return [file.read() for file in self._outputs]


def _run(words, env, network, paths):
    for descriptor, path in enumerate(paths, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), descriptor)
    os.environ.clear()
    os.environ.update(env)
    if network:
        assert ctypes.CDLL(None).setns(os.open(f"/run/netns/{network}", os.O_RDONLY), 0) == 0
    # A study's children need not import everything again either.
    forking = multiprocessing.get_context("fork")
    multiprocessing.get_context = lambda _=None: forking

    from diin_tf.cli import main

    sys.exit(main(words))
