"""What the server answers, and what it refuses."""

import json
import signal
import socket
import subprocess
import sys
import tracemalloc
from base64 import b64encode
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.paths import ROOT
from diin_tf.serve import limits, schemas
from tests.helpers import diin
from tests.serving_helpers import JSON, Client, answer_of, held_model, serving, until

PAIR = {"premise": "A dog runs.", "hypothesis": "A dog runs."}
PREDICT = {"pairs": [PAIR]}
CHECK = {"text": "The pool is heated. 🌙 Zebras eat grass.", "sources": ["The pool is heated."]}
CLASSIFY = {"texts": ["This text is about cats."], "labels": ["cats", "dogs"]}
ODD_TEXTS = ["", " Padded. ", "premise", "-", "README.md", "pretrained", '["A cat.", "A dog."]']


@pytest.fixture(scope="module")
def model():
    return held_model()


@pytest.fixture(scope="module")
def call(model):
    with serving(model) as client:
        yield client


def encoded(content):
    return b64encode(content).decode()


def nested(depth):
    return '{"text": ' * depth + '"secret"' + "}" * depth


def pairs_of(texts):
    return [{"premise": premise, "hypothesis": hypothesis} for premise, hypothesis in texts]


texts = st.sampled_from([*ODD_TEXTS, "Rain fell. " * 30 + "A cat."]) | st.text(
    "aA .\n*é🌙\x00", max_size=30
)


@settings(max_examples=30)
@given(st.lists(st.tuples(texts, texts), max_size=25).map(pairs_of))
def test_predict_answers_as_in_process(call, model, pairs):
    assert call("/v1/predict", {"pairs": pairs}).json() == {"results": model.predict(pairs)}


def test_slices_keep_the_order_of_a_long_request(call, model):
    pairs = pairs_of(
        (f"Cats {'nap ' * (n * 7 % 30)}", "Cats nap" + " now" * (n % 3)) for n in range(600)
    )
    answer = call("/v1/predict", {"pairs": [pair | {"id": 7} for pair in pairs]}).json()
    assert answer == {"results": model.predict(pairs)}
    schemas.PredictAnswer.model_validate(answer, extra="forbid")


@pytest.mark.parametrize(
    "changes",
    [
        {"sources": "The pool is heated.", "question": "Is it warm?", "threshold": 1},
        {"sources": ["", "A pool."], "text": "I hope this helps!"},
        {"sources": {"é": "A pool.", "hotel": {"pool": "heated"}}},
        {"sources": [{"pool": {"heated": True, "depth": 1.5}, "bar": None}]},
    ],
)
def test_check_answers_as_in_process(call, model, changes):
    expected = model.check(**(request := CHECK | changes))
    assert (answer := call("/v1/check", request).json()) == expected.to_dict()
    schemas.CheckAnswer.model_validate(answer, extra="forbid")
    assert call("/v1/check", request | {"format": "html"}).body.decode() == expected._repr_html_()


def test_uploaded_documents_are_read_as_their_files_are(call, model, tmp_path):
    (table := tmp_path / "rooms.csv").write_text("Room,Price\nSingle,80\nDouble,95\n", "utf-16")
    text = "A double room has the price 95. The pool is heated [1]."
    request = CHECK | {"text": text, "documents": {"rooms.csv": encoded(table.read_bytes())}}
    answer = call("/v1/check", request).json()
    assert answer == model.check(text, {"1": CHECK["sources"][0], "rooms.csv": table}).to_dict()
    assert answer["verdict"] == "supported" and answer["claims"][1]["citations"][0]["supports"]
    assert answer["claims"][0]["evidence"][0]["cells"] == [["Room", "Double"], ["Price", "95"]]


def test_a_local_models_path_stays_private(tmp_path):
    with serving(replace(held_model(), name=str(tmp_path))) as call:
        assert call("/v1/check", CHECK).json()["model"] == tmp_path.name


@pytest.mark.parametrize("options", [{}, {"multi_label": True, "template": "It is about {}."}])
@pytest.mark.parametrize("count", [0, 1, 20])
def test_classify_answers_as_in_process(call, model, options, count):
    request = CLASSIFY | {"texts": ["It is about dogs.", ""] * count} | options
    assert (answer := call("/v1/classify", request).json()) == {
        "results": model.classify(**request)
    }
    schemas.ClassifyAnswer.model_validate(answer, extra="forbid")


def test_a_string_is_never_a_path(call, tmp_path):
    Path(path := str(tmp_path / "pairs.jsonl")).write_text(json.dumps(PAIR))
    assert "pairs: " in call("/v1/predict", {"pairs": path}).refusal(422)
    (claim,) = call("/v1/check", {"text": "A dog runs.", "sources": path}).json()["claims"]
    assert [quote["text"] for quote in claim["evidence"]] == [path]


def test_a_body_as_windows_saves_it(call):
    body = json.dumps(PREDICT, indent=2).replace("\n", "\r\n").encode("utf-8-sig")
    headers = {"Content-Type": "Application/JSON; charset=utf-8"}
    assert call("/v1/predict", body, headers).json() == call("/v1/predict", PREDICT).json()


MALFORMED = [
    ("predict", b"", "Invalid JSON"),
    ("predict", b'{"pairs": "secret', "Invalid JSON"),
    ("predict", b'{"pairs": "secret\xff"}', "Invalid JSON"),
    ("predict", b"[" * 100_000, "Invalid JSON"),
    ("predict", b'["secret"]', "the body: "),
    ("predict", {"pairs": [PAIR | {"premise": "secret\ud800"}]}, "Invalid JSON"),
    ("predict", {"pairs": [PAIR | {"premise": float("nan")}]}, "pairs.0.premise: "),
    ("predict", {"pairs": [PAIR, {"premise": "secret"}]}, "pairs.1.hypothesis: Field required"),
    ("predict", PREDICT | {"model": "secret"}, "model: Extra inputs"),
    ("check", CHECK | {"sources": None}, "sources: Input should be a string, a list"),
    ("check", CHECK | {"sources": [["secret"]]}, "a string or a record"),
    ("check", CHECK | {"sources": [json.loads(nested(100))]}, "nested"),
    ("check", CHECK | {"sources": [json.loads(nested(400))]}, "recursion limit"),
    ("check", CHECK | {"sources": [nested(400)]}, "nested"),
    ("predict", {"pairs": [PAIR | {"premise": f"[{nested(400)}]"}]}, "nested"),
    ("check", CHECK | {"threshold": 50}, "threshold: "),
    ("check", CHECK | {"documents": {"a.txt": "secret!"}}, "base64"),
    ("check", CHECK | {"documents": {"a.pdf": encoded(b"%PDF-1.4 secret")}}, "a.pdf"),
    ("check", CHECK | {"documents": {"1": encoded(b"secret")}}, "both named"),
    ("check", CHECK | {"sources": []}, "no sources"),
    ("check", CHECK | {"text": "```\nsecret\n```"}, "no claim"),
    ("classify", CLASSIFY | {"labels": ["cats"]}, "two or more"),
    ("classify", CLASSIFY | {"template": "secret"}, "needs {}"),
    ("classify", CLASSIFY | {"multi_label": "secret"}, "multi_label: "),
]
TOO_LARGE = [
    ("predict", {"pairs": [PAIR] * 1001}, "at most 1000"),
    ("predict", {"pairs": [PAIR | {"hypothesis": "x" * 100_001}]}, "at most 100000"),
    ("check", CHECK | {"sources": ["a"] * 1001}, "at most 1000"),
    ("check", CHECK | {"sources": {"x" * 1001: "a"}}, "at most 1000"),
    ("check", CHECK | {"sources": "a" * 2_000_001}, "2,000,000 characters"),
    ("check", CHECK | {"documents": {"a.txt": encoded(b"a" * 2_000_001)}}, "2,000,000 characters"),
    ("check", CHECK | {"documents": {"a.pdf": encoded(bytes(9_000_001))}}, "9,000,000 bytes"),
    ("check", CHECK | {"text": "It is so. " * 1001}, "1,000 claims"),
    ("classify", {"texts": ["a"] * 1000, "labels": list("abcdefghijk")}, "10,000 pairs"),
    ("classify", {"texts": ["a" * 900_000], "labels": list("abcde")}, "4,000,000 characters"),
    (
        "classify",
        {"texts": ["a"] * 9, "labels": ["a" * 999, "b"], "template": "{}" * 500},
        "4,000,000 characters",
    ),
]


@pytest.mark.parametrize(("status", "cases"), [(422, MALFORMED), (413, TOO_LARGE)])
def test_a_refusal_names_the_cause_and_quotes_no_text(call, model, status, cases):
    model.backend.calls.clear()
    for path, body, cause in cases:
        detail = call(f"/v1/{path}", body).refusal(status)
        assert cause in detail and "secret" not in detail and len(detail) < 400
    assert not model.backend.calls


@pytest.mark.parametrize("headers", [{}, {"Content-Type": "text/plain"}])
def test_only_json_is_read(call, headers):
    assert "application/json" in call("/v1/predict", PREDICT, headers).refusal(422)


def test_a_large_body_is_refused_before_its_end(call):
    announced = call.send("/v1/predict", b"", JSON | {"Content-Length": "2000001"})
    endless = call.send("/v1/predict", b"", JSON | {"Transfer-Encoding": "chunked"})
    endless.send((b"10000\r\n" + b" " * 0x10000 + b"\r\n") * 31)
    for connection in (announced, endless):
        assert "2,000,000 bytes" in answer_of(connection).refusal(413)
    at_the_limit = json.dumps(PREDICT).encode().ljust(2_000_000)
    assert call("/v1/predict", at_the_limit).status == 200
    assert call("/v1/predict", iter([at_the_limit[:9], at_the_limit[9:]])).status == 200


def test_a_body_that_stalls_is_given_up(call, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BODY_SECONDS", 0.01)
    assert "seconds" in call("/v1/predict", b"{", JSON | {"Content-Length": "9"}).refusal(408)


def test_headers_that_do_not_end_are_refused(call):
    with connect(call) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nA: ".ljust(limits.MOST_HEADER_BYTES + 1, b"a"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def connect(call):
    return socket.create_connection(("127.0.0.1", call.url.rpartition(":")[2]), 30)


@pytest.mark.parametrize("sent", [b"", b"GET / HTTP/1.1\r\nA: a", b"\r\n"])
def test_a_connection_whose_headers_never_come_is_closed(call, monkeypatch, sent):
    used = call.send("/health")
    used.getresponse().read()
    monkeypatch.setattr(limits, "MOST_HEADER_SECONDS", 0.05)
    with connect(call) as new, used.sock:
        for connection in (new, used.sock) if sent else (new,):
            with suppress(ConnectionError):
                connection.sendall(sent)
                assert connection.recv(100) == b""


def test_a_slow_answer_outlasts_the_time_for_headers(monkeypatch):
    monkeypatch.setattr(limits, "MOST_HEADER_SECONDS", 0.5)
    with serving(model := held_model()) as call:
        waiting = call.send("/v1/predict", {"pairs": pairs_of([("Cats nap", "hold")])})
        with connect(call) as silent:
            assert silent.recv(100) == b""
        model.backend.go.set()
        assert answer_of(waiting).status == 200


def test_connections_past_the_cap_are_refused_and_the_others_served(monkeypatch):
    monkeypatch.setattr(limits, "MOST_CONNECTIONS", 2)
    with serving(held_model()) as call, connect(call) as first, connect(call):
        with connect(call) as third:
            refusal = third.makefile("rb").read()
        assert refusal.startswith(b"HTTP/1.1 503") and b"too many connections" in refusal
        first.sendall(b"GET /health HTTP/1.0\r\nHost: localhost\r\n\r\n")
        assert first.makefile("rb").read().startswith(b"HTTP/1.1 200")
        assert call("/health").status == 200


def test_metrics_count_requests_and_claims_behind_the_key():
    headers = JSON | {"Authorization": "Bearer sesame"}
    with serving(held_model(), key="sesame") as call:
        assert call("/metrics").status == 401
        for form in ("json", "html"):
            assert call("/v1/check", CHECK | {"format": form}, headers).status == 200
        assert call("/secret", None, headers).status == 404
        text = call("/metrics", None, headers).body.decode()
    found = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert found["diin_requests_total", "/v1/check", "200"] == 2
    assert found["diin_requests_total", "/metrics", "401"] == 1
    assert found["diin_requests_total", "other", "404"] == 1 and "secret" not in text
    assert found["diin_request_seconds_count", "/v1/check"] == 2
    assert found["diin_claims_total", "supported"] == 2
    assert found["diin_claims_total", "unsupported"] == 2
    assert found["diin_texts_total", "unsupported"] == 2


def test_long_texts_do_not_stay_in_memory(call, model):
    def classify(numbers):
        for number in numbers:
            text = f"*{number}* {'x' * 20_000}"
            assert call("/v1/classify", CLASSIFY | {"texts": [text]}).status == 200
        for record in (model.backend.calls, model.backend.seen):
            record.clear()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    before, after = classify(range(5)), classify(range(5, 25))
    tracemalloc.stop()
    assert after - before < 20 * 20_000


def test_on_loopback_a_foreign_host_or_origin_is_refused(call):
    def status(**headers):
        return {call(*request, JSON | headers).status for request in requests}

    requests = [("/v1/predict", PREDICT), ("/health", None), ("/", None)]
    for host in ("localhost", "LocalHost:9", "127.0.0.1:9", "[::1]:9"):
        assert status(Host=host) == status(Host=host, Origin=f"http://{host}") == {200}
    for host in ("a.test", "localhost.a.test", "127.0.0.1.a.test:9", "a.test@localhost", ""):
        assert status(Host=host) == status(Host=host, Origin=f"http://{host}") == {403}
    for origin in ("http://a.test", "null", "http://127.0.0.1:9"):
        assert status(Origin=origin) == {403}


def test_the_key_guards_the_model_and_its_name():
    with serving(held_model(), key="sesame", on_loopback=False) as call:
        for wrong in ("", "Bearer", "Bearer sesam", "Bearer sésame", "Basic sesame", "sesame"):
            headers = JSON | {"Authorization": wrong}
            for path in ("predict", "check", "classify"):
                answer = call(f"/v1/{path}", PREDICT, headers)
                assert answer.status == 401 and answer.headers["WWW-Authenticate"] == "Bearer"
            assert call("/health", None, headers).json() == {"version": "1.2.3"}
        headers = JSON | {"Authorization": "bearer sesame", "Host": "nli.test"}
        assert call("/v1/predict", PREDICT, headers).status == 200
        assert call("/health", None, headers).json()["model"] == "overlap"
        assert call("/openapi.json").json()["paths"]["/v1/check"]["post"]["security"]
        assert b"sesame" not in call("/").body


def test_health_and_the_schema(call, model):
    health = {"version": "1.2.3", "model": "overlap", "labels": list(model.labels)}
    assert call("/health").json() == health
    schema = call("/openapi.json").json()
    for name in ("predict", "check", "classify"):
        operation = schema["paths"][f"/v1/{name}"]["post"]
        assert f"{name.title()}Request" in str(operation["requestBody"])
        assert f"{name.title()}Answer" in str(operation["responses"]["200"])
        assert all("Refusal" in str(operation["responses"][s]) for s in ("413", "422", "503"))
    assert {"source", "line", "text"} < set(schema["components"]["schemas"]["Evidence"]["required"])
    assert call("/docs").status == call("/redoc").status == 404


def test_a_model_without_entailment_only_predicts():
    with serving(held_model(labels=("same", "different"))) as call:
        assert call("/v1/predict", PREDICT).json()["results"][0]["label"] == "same"
        for path, body in (("check", CHECK), ("classify", CLASSIFY)):
            assert "needs a model with the label" in call(f"/v1/{path}", body).refusal(422)


def test_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs IPv6")
    with serving(held_model(), "[::1]") as call:
        assert call.url.startswith("http://[::1]:") and call("/v1/predict", PREDICT).status == 200


def test_it_refuses_to_start_before_it_opens_the_model(monkeypatch):
    def refusal(*words):
        return diin("serve", "no-such-model", *words).refusal()

    monkeypatch.setenv("DIIN_API_KEY", " ")
    assert "set DIIN_API_KEY" in refusal("--host", "0.0.0.0")
    assert "set DIIN_API_KEY" in refusal("--host", "::")
    assert "no address" in refusal("--host", "a..b")
    assert "0 to 65535" in refusal("--port", 65536)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: address already in use" in refusal("--port", port)
    monkeypatch.setenv("DIIN_API_KEY", "sésame")
    assert "ASCII" in refusal()


PROGRAM = """
import sys, threading
from diin_tf.cli import main, serving
from tests.serving_helpers import held_model

model = held_model()
serving.open_model = lambda _: model
threading.Thread(target=lambda: (input(), model.backend.go.set())).start()
assert not {"tensorflow", "keras"} & sys.modules.keys()
sys.exit(main(["serve", "fake", "--port", "0"]))
"""


def test_the_command_logs_no_text_and_finishes_its_work_on_sigterm(monkeypatch):
    def is_closed():
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return False
        return True

    monkeypatch.delenv("DIIN_API_KEY", raising=False)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", PROGRAM], cwd=ROOT, text=True, **pipes) as process:
        try:
            assert (line := process.stderr.readline()).startswith("Serving overlap at http://127.")
            call, port = Client(line.split()[-1]), int(line.rpartition(":")[2])
            assert call("/v1/check?secret", CHECK | {"sources": {"secret": "", "a": "b"}}).json()
            assert call("/v1/predict", {"pairs": ["secret"]}).status == 422
            assert call("/v1/predict", {"pairs": pairs_of([("secret", "crash")])}).status == 500
            held = pairs_of([("secret", "hold")])
            accepted = [call.send("/v1/predict", {"pairs": held * n}) for n in (1, 1, 100, 100)]
            left = call.send("/v1/predict", {"pairs": held})
            call.settle()
            left.close()
            process.send_signal(signal.SIGTERM)
            until(is_closed)
            out, err = process.communicate("\n", timeout=60)
        finally:
            process.kill()
    assert [len(answer_of(c).json()["results"]) for c in accepted] == [1, 1, 100, 100]
    assert (process.returncode, out, err.count("\n")) == (0, "", 1)
    assert "a request failed with ValueError" in err and "secret" not in err
