"""`check` on a Markdown answer with twelve sources. All are model-written and model-labelled."""

import argparse
import json

import diin_tf
from benchmarks.paths import ROOT, WRITTEN


def compared(model):
    """Each claim that is found, beside its right verdict and source."""
    files = sorted((ROOT / "examples/ferry/sources").iterdir())
    text = (WRITTEN / "answer.md").read_text("utf-8")
    result = model.check(text, {path.name: path.read_text("utf-8") for path in files})
    lines = (WRITTEN / "answer_verdicts.jsonl").read_text("utf-8").splitlines()
    return list(zip(result.claims, map(json.loads, lines), strict=True))


def shares(pairs):
    supported = [(found, right) for found, right in pairs if "source" in right]
    counted = {
        "claims cut rightly": [found["text"] == right["text"] for found, right in pairs],
        "right verdicts": [found["verdict"] == right["verdict"] for found, right in pairs],
        "right sources": [f["evidence"][0]["source"] == right["source"] for f, right in supported],
    }
    return {name: (sum(are_right), len(are_right)) for name, are_right in counted.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["pretrained", "pretrained-large"])
    for name in parser.parse_args().models:
        pairs = compared(diin_tf.load(name))
        counts = (f"{right} of {count} {what}" for what, (right, count) in shares(pairs).items())
        print(f"{name}: {', '.join(counts)}")
        for found, right in pairs:
            if found["verdict"] != right["verdict"]:
                print(f"  {found['verdict']}, not {right['verdict']}: {found['text']}")


if __name__ == "__main__":
    main()
