"""The CPU time and peak memory of reading a PDF and checking ten claims, as its pages grow."""

import argparse
import json
import tempfile
import textwrap
import time
from itertools import islice
from pathlib import Path

from tabulate import tabulate

from benchmarks.measuring import in_process, use_shared_data

_LINES, _CLAIMS = 50, 10


def write_pdf(path, pages):
    """Wikipedia's text, with a header and a footer. The claims are lines from all over it."""
    from reportlab.pdfgen.canvas import Canvas

    from benchmarks.check_speed import wikipedia_sources

    paragraphs = (part for source in wikipedia_sources() for part in source.split("\n\n"))
    lines = (line for part in paragraphs if part for line in [*textwrap.wrap(part, 95), ""])
    canvas, claims = Canvas(str(path)), []
    for page in range(pages):
        canvas.setFont("Helvetica", 10)
        canvas.drawString(72, 800, "An encyclopaedia")
        canvas.drawString(72, 40, f"Page {page + 1} of {pages}")
        for number, line in enumerate(own := list(islice(lines, _LINES))):
            canvas.drawString(72, 760 - 13 * number, line)
        claims.append(max(own, key=len).replace(".", ""))
        canvas.showPage()
    canvas.save()
    text = "\n".join(f"- {claim}." for claim in claims[:: max(pages // _CLAIMS, 1)])
    path.with_suffix(".md").write_text(text, "utf-8")


def measure(path, model_name):
    """Without a model's name, only reading."""
    from diin_data.reading.documents import document_of

    if model_name:
        import diin_tf

        model = diin_tf.load(model_name)
        model.check("Rain fell.", "Rain fell on the town.")
    started = time.process_time()
    document = document_of(path.read_bytes(), path.name)
    if model_name:
        model.check(path.with_suffix(".md").read_text("utf-8"), [document])
    print(json.dumps([len(document.text.split()), time.process_time() - started]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="pretrained-large")
    parser.add_argument("--pages", nargs="+", type=int, default=[50, 500])
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        write_pdf(arguments.write, *arguments.pages)
        return
    if arguments.measure:
        measure(arguments.measure, arguments.model)
        return
    use_shared_data()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for pages in arguments.pages:
            path = Path(folder, f"{pages}.pdf")
            # Apart too, since a child's peak of memory starts at its parent's.
            in_process("benchmarks.pdf_pages", "--write", path, "--pages", pages)
            figures = []
            for model in ("", arguments.model):
                measured = in_process("benchmarks.pdf_pages", model, "--measure", path)
                words, seconds = json.loads(measured.out)
                figures += [seconds, measured.peak_gb * 1000]
            rows.append([pages, words, *figures])
    rows.append(["ratio", *(b / a for a, b in zip(rows[0][1:], rows[-1][1:], strict=True))])
    headers = ["Pages", "Words", "Reading, CPU s", "Peak MB", "With check, CPU s", "Peak MB"]
    print(tabulate(rows, headers, floatfmt=".1f"))


if __name__ == "__main__":
    main()
