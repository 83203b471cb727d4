"""`python -m benchmarks.dressings RUN`: how many labels stay when SNLI's dev pairs are dressed."""

import argparse
import random
import re
import unicodedata

import numpy as np

import diin_tf
from benchmarks.long_premises import dev_pairs, with_stop
from benchmarks.measuring import use_shared_data


def _last_word(form):
    return lambda text: re.sub(r"(\w+)(\W*)$", lambda m: form.format(m[1]) + m[2], text)


DRESSINGS = {
    "Bold": lambda text: f"**{text}**",
    "A word in italics": _last_word("*{}*"),
    "A link": _last_word("[{}](https://example.org/a_b)"),
    "A heading": lambda text: f"## {text}",
    "A list item": lambda text: f"1. {text}",
    "HTML": lambda text: f"<p>{_last_word('<b>{}</b>')(text)}</p>",
    "A citation mark": _last_word("{} [1]"),
    "A citation mark without a space": _last_word("{}[1][2]"),
    "Other apostrophes and quotes": lambda text: text.replace("'", "´").replace('"', "”"),
    "Full-width letters": lambda text: text.translate({c: c + 0xFEE0 for c in range(33, 127)}),
    "Invisible characters": lambda text: "\ufeff" + text.replace("e", "e\u200b"),
    "Title Case": str.title,
    "Capitals": str.upper,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--pairs", type=int, default=1000)
    arguments = parser.parse_args()
    use_shared_data()
    model, draw = diin_tf.load(arguments.run), random.Random(0)
    pairs = [pair[:2] for pair in draw.sample(dev_pairs(), arguments.pairs)]

    def labels(pairs):
        return np.array([result["label"] for result in model.predict(list(pairs))])

    plain = labels(pairs)
    print("Labels that stay, with the hypothesis dressed and with both sentences")
    for name, dress in DRESSINGS.items():
        one, both = (
            labels((p, dress(h)) for p, h in pairs),
            labels(tuple(map(dress, p)) for p in pairs),
        )
        print(f"{name}: {np.mean(one == plain):.1%}, {np.mean(both == plain):.1%}")
    accented = [(p.replace("e", "é", 1), h.replace("e", "é", 1)) for p, h in pairs]
    decomposed = labels((p, unicodedata.normalize("NFD", h)) for p, h in accented)
    print(f"Decomposed accents: {np.mean(decomposed == labels(accented)):.1%}")

    stated = [h for _, h in pairs if re.search(r" is \w+ing\b", h) and " not " not in h]
    premises = [with_stop(premise) for premise, _ in pairs]
    texts = [" ".join(draw.sample(premises, 3)) for _ in range(200)]
    others = {
        f"Denied with {denial}": [(h.replace(" is ", f" {denial} ", 1), h) for h in stated]
        for denial in ("is not", "is **not**", "isn´t")
    }
    others["An empty hypothesis, or dots"] = [(p, "." * (i % 4)) for i, p in enumerate(premises)]
    others["Three sentences against themselves"] = [(text, text) for text in texts]
    for name, cases in others.items():
        print(f"{name}: {np.sum(labels(cases) == 'entailment')} of {len(cases)} entailed")


if __name__ == "__main__":
    main()
