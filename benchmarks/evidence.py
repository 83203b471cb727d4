"""How often a claim's evidence is among the sentences that a model reads, beside BM25's choice.

FEVER's evidence is hidden among that of other claims. No network runs: a model gives only its
budget of tokens, and its word vectors if it has any.
"""

import argparse
import random
import time

import bm25s
import numpy as np
from diin_data.text.sentences import split_sentences
from tabulate import tabulate

import diin_tf
from benchmarks.measuring import use_shared_data
from benchmarks.paths import wider_rows
from diin_data.reading.pairs import Sentence
from diin_data.text.words import rough_stem

_WORDS_FOR_A_CLAIM = 200  # so that a long source is indexed once for many claims


def hidden(rows, others, words, draw):
    """A source of so many words. Each sentence of the evidence is a paragraph somewhere in it."""
    paragraphs = dict.fromkeys(s for row in rows for s in split_sentences(row["premise"]))
    count = sum(len(paragraph.split()) for paragraph in paragraphs)
    while count < words:
        for sentence in split_sentences(draw.choice(others)["premise"]):
            count += len(sentence.split()) * (sentence not in paragraphs)
            paragraphs[sentence] = None
    return "\n\n".join(draw.sample(list(paragraphs), len(paragraphs)))


def by_bm25(index):
    """The best passages that fit, with English stop words and our stems."""

    def tokens(texts):
        options = {"stopwords": "en", "return_ids": False, "show_progress": False}
        return bm25s.tokenize(texts, stemmer=lambda words: list(map(rough_stem, words)), **options)

    retriever = bm25s.BM25()
    retriever.index(tokens(list(map(index.text, index.passages))), show_progress=False)

    def select(claim, budget):
        scores, chosen = retriever.get_scores(tokens([claim])[0]), []
        for number in np.argsort(-scores)[: budget.max_sentences or 20]:
            more = [*chosen, index.passages[number]]
            fits = budget.count(Sentence(index.premise(more))) <= budget.max_tokens
            if not chosen or (scores[number] > 0 and fits):
                chosen = more
        return chosen

    return select


def measure(model, rows, others, words):
    """A line of the table for each search."""
    draw, found, seconds = random.Random(0), {}, {}
    together = max(words // _WORDS_FOR_A_CLAIM, 1)
    for first in range(0, len(rows), together):
        group = rows[first : first + together]
        index = model.index([hidden(group, others, words, draw)])
        for name, select in (("ours", index.select), ("BM25", by_bm25(index))):
            started = time.process_time()
            for row in group:
                claim, needed = row["hypothesis"], split_sentences(row["premise"])
                read = list(map(index.text, select(claim, model.budget(claim))))
                # A long sentence is read as a window of it.
                hits = [[text in sentence for text in read] for sentence in needed]
                counts = sum(map(any, hits)), any(hit[0] for hit in hits), len(read)
                found.setdefault(name, []).append(counts)
            seconds[name] = seconds.get(name, 0) + time.process_time() - started
    for name, counts in found.items():
        hits, is_first, read = np.array(counts).T
        single, double, joined = hits.reshape(-1, 3).T
        shares = is_first, single == 1, double > 0, double == 2, joined == 2
        cost = f"{read.mean():.1f}", f"{1000 * seconds[name] / len(rows):.1f}"
        yield [f"{words:,}", name, *(f"{100 * share.mean():.1f}" for share in shares), *cost]


def claims(count):
    """So many claims of each kind, and the rest of the file.

    FEVER's second sentence is often another annotator's, and not needed. Two claims that are
    joined by "and" surely need both of theirs.
    """
    rows = wider_rows("train", "fever")[::-1]
    sizes = [(row, len(split_sentences(row["premise"]))) for row in rows[: 8 * count]]
    single, double = ([row for row, size in sizes if size == wanted] for wanted in (1, 2))
    joined = [
        {
            "premise": f"{a['premise']}\n\n{b['premise']}",
            "hypothesis": f"{a['hypothesis'].rstrip('.')}, and {b['hypothesis']}",
        }
        for a, b in zip(single[count : 2 * count], single[2 * count : 3 * count], strict=True)
    ]
    kinds = zip(single[:count], double[:count], joined, strict=True)
    return [row for each in kinds for row in each], rows[8 * count :]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["pretrained", "pretrained-large"])
    parser.add_argument("--rows", type=int, default=200, help="claims of each kind")
    arguments = parser.parse_args()
    use_shared_data()
    rows, others = claims(arguments.rows)
    table = [
        [name, *line]
        for name, model in ((name, diin_tf.load(name)) for name in arguments.models)
        for words in (1000, 100_000)
        for line in measure(model, rows, others, words)
    ]
    shares = "First is evidence", "One of one", "One of two", "Two of two", "Both joined"
    headers = "Model", "Words", "Search", *shares, "Sentences read", "CPU ms"
    print(tabulate(table, headers, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
