"""How the server shares its model: batches, turns, a full queue, and clients that leave."""

import select

import pytest

from tests.serving_helpers import JSON, answer_of, held_model, serving, until


@pytest.fixture
def model():
    return held_model()


@pytest.fixture
def call(model):
    with serving(model) as client:
        yield client


def predict(call, word, count=1):
    pair = {"premise": "Cats nap", "hypothesis": f"Cats {word}"}
    return call.send("/v1/predict", {"pairs": [pair] * count})


def hold(call, model, count=16):
    """Keeps the model busy. Fewer than `count` pairs then wait for it."""
    connection = predict(call, "hold", count)
    assert model.backend.held.wait(60)
    return connection


def let_go(call, model):
    call.settle()
    model.backend.go.set()


def labels(connection):
    return [result["label"] for result in answer_of(connection).json()["results"]]


def test_requests_that_wait_together_share_a_batch(call, model):
    def classify(text, names):
        return call.send("/v1/classify", {"texts": [f"Text about {text}"], "labels": names})

    sent = [hold(call, model), *(predict(call, w, n) for w, n in [("nap", 2), ("run", 3)])]
    sent += [classify("x", ["x", "y"]), classify("y", ["x", "y"]), classify("z", ["x", "y", "z"])]
    sent.append(predict(call, "nap"))
    let_go(call, model)
    yes, no = ["entailment"], ["contradiction"]
    assert list(map(labels, sent)) == [no * 16, yes * 2, no * 3, ["x"], ["y"], ["z"], yes]
    assert sorted(map(len, model.backend.calls)) == [3, 4, 6, 16]


def test_a_second_batch_runs_beside_one_of_its_size(call, model):
    _, first = hold(call, model, 2), predict(call, "nap")
    assert labels(predict(call, "run")) + labels(first) == ["contradiction", "entailment"]
    assert list(map(len, model.backend.calls)) == [2, 2]


def test_a_failure_spares_the_rest_of_its_batch(call, model):
    _, before, bad, after = hold(call, model), *(predict(call, w) for w in ("nap", "crash", "run"))
    let_go(call, model)
    assert answer_of(bad).refusal(500) == "the model failed with ValueError"
    assert labels(before) + labels(after) == ["entailment", "contradiction"]
    assert len(model.backend.calls[1]) == 3


LONG_SOURCE = "Rain fell on the town. " * 3000 + "It is indexing."


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("predict", {"pairs": [{"premise": "Cats nap", "hypothesis": "hold"}] * 1000}),
        ("predict", {"pairs": [{"premise": LONG_SOURCE, "hypothesis": "Rain fell."}]}),
        ("check", {"text": "Rain fell.", "sources": LONG_SOURCE}),
    ],
)
def test_short_requests_pass_a_long_one(call, model, path, body):
    long = call.send(f"/v1/{path}", body)
    assert model.backend.held.wait(60)
    assert labels(predict(call, "nap")) == ["entailment"]
    assert call("/v1/check", {"text": "Cats nap.", "sources": "Cats nap."}).json()["score"] > 0.9
    model.backend.go.set()
    assert answer_of(long).status == 200


def test_long_requests_take_turns(call, model):
    first, second = hold(call, model, 1000), predict(call, "nap", 300)
    let_go(call, model)
    assert (len(labels(first)), len(labels(second))) == (1000, 300)
    assert model.backend.calls[-1][0].endswith("hold")


def test_checks_take_turns_in_the_middle_of_indexing(call, model):
    body = {"text": "Cats nap.", "sources": "Cats nap while indexing."}
    sent = [call.send("/v1/check", body) for _ in range(3)]
    let_go(call, model)
    assert [answer_of(connection).json()["verdict"] for connection in sent] == ["supported"] * 3


@pytest.mark.parametrize(("size", "room"), [(16, 32), (256, 8)])
def test_a_full_lane_refuses_only_its_own_size_and_recovers(call, model, size, room):
    accepted = [predict(call, "hold", size) for _ in range(room)]
    call.settle()
    refused = answer_of(predict(call, "nap", size))
    assert "busy" in refused.refusal(503) and refused.headers["Retry-After"] == "1"
    assert len(labels(predict(call, "nap", 300))) == 300
    model.backend.go.set()
    assert [len(labels(connection)) for connection in accepted] == [size] * room
    assert len(labels(predict(call, "nap", size))) == size


def test_unfinished_bodies_are_bounded_together(call):
    headers = JSON | {"Content-Length": "2000000"}
    stalled = [call.send("/v1/predict", b" " * 1_999_999, headers) for _ in range(17)]
    (answered, *_), _, _ = select.select([c.sock for c in stalled], [], [], 60)
    assert answered.recv(100).startswith(b"HTTP/1.1 503")
    assert labels(predict(call, "nap")) == ["entailment"]
    for connection in stalled:
        connection.close()
    until(lambda: call("/v1/predict", b'{"pairs": []}'.ljust(2_000_000)).status == 200)


@pytest.mark.parametrize(("size", "room"), [(16, 32), (1000, 16)])
def test_the_work_of_a_client_that_left_is_dropped(call, model, size, room):
    leaving = [hold(call, model, size), predict(call, "hold", size)]
    call.settle()
    leaving += [predict(call, "gone", size) for _ in range(room - 2)]
    call.settle()
    for connection in leaving:
        connection.close()
    let_go(call, model)
    until(lambda: answer_of(predict(call, "nap", size)).status == 200)
    others = [texts for texts in model.backend.calls if not texts[0].endswith("nap")]
    assert len(others) <= 2 and all(text.endswith("hold") for texts in others for text in texts)
