"""A real server in a thread, over a fake model that a test can hold up."""

import http.client
import json
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from diin_tf.serve.app import create_app
from diin_tf.serve.running import listen, server_for, url_of
from tests.fake_models import Overlap, overlap_model

JSON = {"Content-Type": "application/json"}


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Held(Overlap):
    """A call with the word "hold" waits for `go`, and one with "crash" fails."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.calls, self.held, self.go = [], threading.Event(), threading.Event()

    def logits(self, pairs, features):
        self.calls.append(texts := [f"{p.premise.text} {p.hypothesis.text}" for p in pairs])
        self._wait_for("hold", " ".join(texts).split())
        if any("crash" in text for text in texts):
            raise ValueError(texts)
        return super().logits(pairs, features)

    def word_statistics(self, words):
        self._wait_for("indexing", words)
        return super().word_statistics(words)

    def _wait_for(self, word, words):
        if word in words:
            self.held.set()
            assert self.go.wait(60)


def held_model(**options):
    model = overlap_model(**options)
    return replace(model, backend=Held(model.featuriser, model.labels), long_premise="split")


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)

    def refusal(self, status):
        assert self.status == status, self.body
        return self.json()["detail"]


class Client:
    def __init__(self, url):
        self.url = url

    def send(self, path, body=None, headers=JSON):
        """Returns the connection, without waiting for an answer."""
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=60)
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, body, headers)
        return connection

    def __call__(self, path, body=None, headers=JSON):
        return answer_of(self.send(path, body, headers))

    def settle(self):
        """Returns once the server has seen what was sent before."""
        for _ in range(2):
            assert self("/health").status == 200


def answer_of(connection):
    response = connection.getresponse()
    answer = Answer(response.status, response.headers, response.read())
    connection.close()
    return answer


@contextmanager
def serving(model, host="127.0.0.1", port=0, **options):
    with listen(host, port, None) as listener:
        server = server_for(create_app(model, "1.2.3", **options))
        url = url_of(listener)
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            until(lambda: server.started)
            yield Client(url)
        finally:
            model.backend.go.set()
            server.should_exit = server.force_exit = True
            thread.join()
