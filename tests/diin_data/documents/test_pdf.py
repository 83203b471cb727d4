import io
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfdoc import Annotation, PDFArray, PDFDictionary, PDFName
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate, Table

from diin_data.errors import InputError
from diin_data.reading.documents import document_of
from tests.diin_data.documents.files import context, said, sentence

SENTENCES = [
    f"The keeper of lock {number} is paid {number + 20} pounds a week by the Canal Trust."
    for number in range(12)
]


def pdf(*pages, **options):
    """A page is a function that draws, or its lines: text, or text with x, y and a size."""
    canvas = Canvas(file := io.BytesIO(), **options)
    for page in pages:
        if callable(page):
            page(canvas)
        else:
            write(canvas, *page)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def write(canvas, *lines):
    for number, line in enumerate(lines):
        text, x, y, size = (line, 72, 740 - 13 * number, 10) if isinstance(line, str) else line
        canvas.setFont("Helvetica", size)
        canvas.drawString(x, y, text)


def scan(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)
    write(canvas, ("Scanned by a phone", 400, 20, 8))


@settings(max_examples=15)
@given(st.integers(40, 90), st.integers(3, 7), st.booleans())
def test_page_breaks_headers_and_footers_change_nothing(width, lines_on_a_page, has_columns):
    lines = textwrap.wrap(" ".join(SENTENCES), 45 if has_columns else width)
    parts = [lines[n : n + lines_on_a_page] for n in range(0, len(lines), lines_on_a_page)]
    pages = []
    for number, part in enumerate(parts):
        is_right = has_columns and number % 2
        body = [(line, 320 if is_right else 72, 740 - 13 * n, 10) for n, line in enumerate(part)]
        if is_right:
            pages[-1] += body
        else:
            page = len(pages) + 1
            header, footer = f"Part {'ABCDEFGHIJ'[page - 1]}", f"Canal report, page {page}"
            pages.append([(header, 72, 800, 9), (footer, 72, 80, 10), *body])
    found = said(pdf(*pages), "a.pdf")
    assert [text for text in found if not text.startswith(("Part", "Canal"))] == SENTENCES
    assert len(pages) < 2 or sum(text.startswith("Canal") for text in found) == 1


def test_a_sentence_knows_its_page_and_its_place():
    first = ["The lock is old. Its gates were built by", ("1 Oak lasts.", 72, 130, 7)]
    document = document_of(pdf(first, [], ["a local firm. Boats pay 4 pounds."]), "no suffix")
    gates, boats = sentence(document, "gates"), sentence(document, "Boats")
    assert gates.text == "Its gates were built by a local firm."
    assert document.text[boats.start : boats.end] == boats.text
    pages = [document.page_of(s.start) for s in (gates, sentence(document, "Oak"), boats)]
    assert document.has_pages and pages == [1, 1, 3]


def test_lines_that_differ_only_in_their_numbers_are_no_headers():
    pages = [[f"Room {n} costs {n}0 euros.", ("It is quiet.", 72, 600, 10)] for n in (1, 2, 3)]
    assert sum("Room" in text for text in said(pdf(*pages), "a.pdf")) == 3


def test_broken_words_are_joined_and_compounds_keep_their_hyphen():
    lines = ["The de-", "posit of a long-term let is re-", "fundable, as any long-", "term fee is."]
    expected = "The deposit of a long-term let is refundable, as any long-term fee is."
    assert said(pdf(lines), "a.pdf") == [expected]


def test_headings_and_lead_ins_hold_across_pages():
    first = [("2.1. Cover", 72, 760, 16), "We do not cover:", ("• Theft", 80, 720, 10)]
    second = [("• Water", 80, 740, 10), ("• Rain", 100, 727, 10)]
    document = document_of(pdf([*first, ("Draft A", 72, 30, 8)], second), "a.pdf")
    assert context(document, "Rain") == ["Cover", "We do not cover:", "Water"]


def test_a_table_over_two_pages_with_merged_and_wrapped_cells():
    rows = [["Route", "Class", "Fare"], ["North", "First", "$30"], ["", "Open\ndeck", "$8"]]
    rows += [[f"Line {n}", "Any", f"${n}"] for n in range(45)]
    table = Table(rows, colWidths=90, repeatRows=1, style=[("SPAN", (0, 1), (0, 2))])
    SimpleDocTemplate(file := io.BytesIO()).build([table])
    document = document_of(file.getvalue(), "a.pdf")
    assert [s.text for s in document.said] == [
        "Route: North, Class: First, Fare: $30",
        "Route: North, Class: Open deck, Fare: $8",
        *(f"Route: Line {n}, Class: Any, Fare: ${n}" for n in range(45)),
    ]
    assert document.page_of(document.said[-1].start) == 2


def test_struck_out_text_and_empty_boxes_support_nothing():
    class StrikeOut(Annotation):
        def Dict(self):  # noqa: N802
            corners = PDFArray([70, 696, 160, 696, 70, 684, 160, 684])
            entries = {"Subtype": PDFName("StrikeOut"), "QuadPoints": corners}
            return PDFDictionary({"Type": PDFName("Annot"), **entries})

    def page(canvas):
        write(canvas, "Dogs are allowed.", "", "Cats are allowed.", "", "Birds are allowed.")
        canvas.line(72, 743, 152, 743)
        canvas.line(72, 712, 152, 712)  # an underline
        canvas._addAnnotation(StrikeOut())
        for y, text, is_checked in ((600, "The lift was tested.", False), (570, "It works.", True)):
            canvas.acroForm.checkbox(name=text[:2], x=72, y=y - 2, size=11, checked=is_checked)
            write(canvas, (text, 90, y, 10))
        write(canvas, ("Tester:", 72, 540, 10))
        canvas.acroForm.textfield(name="by", value="Ann", x=110, y=536, height=14)

    expected = [
        "Cats are allowed.",
        "It is not true that the lift was tested.",
        "It works.",
        "Tester: Ann",
    ]
    assert said(pdf(page), "a.pdf") == expected


def test_a_turned_page_is_read_and_a_watermark_stays_apart():
    def page(canvas):
        canvas.rotate(90)
        write(canvas, ("The lock was built", 200, -200, 10))
        canvas.rotate(-45)
        write(canvas, ("DRAFT", 300, 0, 40))
        canvas.rotate(45)
        write(canvas, ("in the spring.", 200, -213, 10))

    assert said(pdf(page), "a.pdf") == ["DRAFT", "The lock was built in the spring."]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf(["Rain fell."], encrypt="secret"), "is encrypted"),
        (pdf(scan, scan), "has no text, as a scanned PDF"),
        (pdf(["Rain fell."])[:-300], "is damaged"),
        (b"%PDF-1.4 nothing %%EOF", "is a damaged PDF"),
        (b"", "is damaged or no PDF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file(data, cause):
    with pytest.raises(InputError, match=f"rules.pdf {cause}"):
        document_of(data, "rules.pdf")


def test_scanned_pages_among_others_are_named(caplog):
    assert "Rain fell." in said(pdf(["Rain fell."], scan), "a.pdf")
    assert "only pictures are not read: 2" in caplog.text
