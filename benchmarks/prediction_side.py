"""One side of `benchmarks.prediction`. It answers each line of pairs with its seconds and labels.

It imports only its own library, so that it may run in another environment.
"""

import json
import sys
import time


def ours(name):
    import diin_tf

    model = diin_tf.load(name)
    return lambda pairs: [result["label"] for result in model.predict(pairs)]


def transformers(name):
    from transformers import pipeline

    classify = pipeline("text-classification", name, device="cpu", dtype="float32")

    def predict(pairs):
        order = sorted(range(len(pairs)), key=lambda row: len(" ".join(pairs[row])))
        texts = [{"text": pairs[row][0], "text_pair": pairs[row][1]} for row in order]
        answers = dict(zip(order, classify(texts, batch_size=32), strict=True))
        return [answers[row]["label"] for row in range(len(pairs))]

    return predict


def sentence_transformers(name):
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(name, backend="onnx")

    def predict(pairs):
        order = sorted(range(len(pairs)), key=lambda row: len(" ".join(pairs[row])))
        scores = model.predict([pairs[row] for row in order], batch_size=32)
        answers = dict(zip(order, scores.argmax(axis=1).tolist(), strict=True))
        return [model.config.id2label[answers[row]] for row in range(len(pairs))]

    return predict


def peak_megabytes():
    """Linux's own figure, since `ru_maxrss` starts at that of the parent process."""
    with open("/proc/self/status") as lines:
        return next(int(line.split()[1]) for line in lines if "VmHWM" in line) * 1024 / 1e6


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr
    predict = globals()[sys.argv[1]](sys.argv[2])
    for line in sys.stdin:
        pairs = list(map(tuple, json.loads(line)))
        started = time.perf_counter()
        labels = predict(pairs)
        answer = time.perf_counter() - started, labels, peak_megabytes()
        print(json.dumps(answer), file=answers, flush=True)
