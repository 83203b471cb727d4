"""How long Chromium takes to open and to filter the page of a long log of RAGTruth's answers.

No model runs: each claim gets random probabilities, and as much evidence as the model would read.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from tabulate import tabulate

import diin_tf
from benchmarks.measuring import use_shared_data
from benchmarks.paths import DATA
from diin_data.documents import Document
from diin_data.reading.answers import read_answers
from diin_tf.checking.cases import Case
from diin_tf.checking.judging import check_cases
from diin_tf.checking.report.log import log_page
from diin_tf.checking.report.summary import Summary

_CHECKED = 100  # answers, which are repeated to the log's length
_TURNS = 3


def checked(name):
    model, random = diin_tf.load(name), np.random.default_rng(0)
    lean = np.array([4, 0, 0])
    model.backend.logits = lambda pairs, _: random.normal(lean, 2, (len(pairs), len(lean)))
    answers = list(read_answers(DATA / "answers/eval/ragtruth.jsonl.gz"))
    chosen = answers[:: len(answers) // _CHECKED][:_CHECKED]
    return list(check_cases(model, map(Case.of_row, chosen)))


def write_page(results, count, path):
    """No two answers share a source, which gives the largest page."""

    def repeated(number, result):
        sources = result.case.sources.items()
        own = {name: Document(f"{source.text} {number}", ()) for name, source in sources}
        fields = {"date": f"2031-05-{number % 30 + 1:02}"}
        return replace(result, case=replace(result.case, id=str(number), given=own, fields=fields))

    summary = Summary("date")
    rows = (repeated(*numbered) for numbered in enumerate(islice(cycle(results), count)))
    with path.open("w", encoding="utf-8") as file:
        file.writelines(log_page(summary.counting(rows), summary, "log.jsonl"))


def seconds_to_open_and_filter(browser, path):
    with browser.new_page() as page:
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable")
        started = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_function("() => document.querySelector('.marks')")
        seconds = time.perf_counter() - started
        metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
        opened = time.perf_counter()
        page.get_by_label("Search").fill("the")
        page.wait_for_function("() => document.getElementById('answers').ariaBusy === 'false'")
        return seconds, metrics["ProcessTime"], time.perf_counter() - opened


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="pretrained-large")
    parser.add_argument("--answers", nargs="+", type=int, default=[200, 5000])
    arguments = parser.parse_args()
    use_shared_data()
    results, table = checked(arguments.model), []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for count in arguments.answers:
            write_page(results, count, path := Path(folder, "report.html"))
            times = [seconds_to_open_and_filter(browser, path) for _ in range(_TURNS)]
            medians = map(statistics.median, zip(*times, strict=True))
            table.append([f"{count:,}", path.stat().st_size / 1e6, *medians])
    headers = "Answers", "MB", "Seconds to open", "Its renderer's CPU seconds", "Seconds to filter"
    print(tabulate(table, headers, "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
