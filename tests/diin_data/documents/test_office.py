"""Word files, and tables in Word, Excel and CSV."""

import csv
import datetime
import io
import re
import zipfile

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.styles import Font

from diin_data.errors import InputError
from diin_data.office import OLD_OFFICE
from diin_data.reading.documents import document_of
from tests.diin_data.documents.files import context, said, sentence

ROWS = [["Depot", "Vans", "Note"], ["Leeds", "14", 'New, "big"; cold'], ["Derby", "9", ""]]
SAID = ['Depot: Leeds, Vans: 14, Note: New, "big"; cold', "Depot: Derby, Vans: 9"]


def saved(file):
    file.save(data := io.BytesIO())
    return data.getvalue()


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def word_table(rows, merged=()):
    table = (document := docx.Document()).add_table(len(rows), len(rows[0]))
    for (top, left), (bottom, right) in merged:
        table.cell(top, left).merge(table.cell(bottom, right))
    for row, values in zip(table.rows, rows, strict=True):
        for cell, value in zip(row.cells, values, strict=True):
            cell.text = cell.text or value
    return saved(document)


def workbook(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for (top, left), (bottom, right) in merged:
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    return saved(book)


def as_csv(rows, **options):
    csv.writer(text := io.StringIO(), **options).writerows(rows)
    return text.getvalue()


def test_a_word_file_reads_as_with_its_changes_accepted():
    box = '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox>{}</w:checkBox></w:ffData>'
    box += "</w:fldChar></w:r>"
    control = "<w:sdt><w:sdtPr>{}</w:sdtPr><w:sdtContent>{}</w:sdtContent></w:sdt>"
    changed = f"<w:del>{run('5')}</w:del><w:ins>{run('9')}</w:ins>"
    inner = f"<w:r><w:pict><w:txbxContent><w:p>{run('In a box.')}</w:p></w:txbxContent></w:pict>"
    paragraphs = {
        run("Fees are ") + changed + run(" euros."): ["Fees are 9 euros."],
        run("Dogs are ") + run("not ", "<w:strike/>") + run("welcome."): ["Dogs are welcome."],
        run("Cats may stay.", "<w:dstrike/>") + run("Birds too.", "<w:vanish/>"): [],
        run("It moved.", '<w:rStyle w:val="Gone"/>'): [],
        f"<w:moveFrom>{run('It moved.')}</w:moveFrom>": [],
        run("It stays.", '<w:strike w:val="0"/>'): ["It stays."],
        control.format("", run("☐")) + run(" Tested."): ["It is not true that tested."],
        control.format("", run("☒")) + run(" Cleaned."): ["Cleaned."],
        control.format("<w:showingPlcHdr/>", run("Type here.")): [],
        box.format('<w:default w:val="0"/>') + run(" Oiled."): ["It is not true that oiled."],
        box.format("<w:checked/>") + run(" Painted."): ["Painted."],
        '<w:r><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>' + run(" Sold."): [
            "It is not true that sold."
        ],
        run("It is 9 m") + run("2", '<w:vertAlign w:val="superscript"/>'): ["It is 9 m²"],
        run("Outside.") + inner + "</w:r>": ["Outside.", "In a box."],
    }
    document = docx.Document()
    document.styles.add_style("Gone", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.strike = True
    document.sections[0].header.paragraphs[0].text = "A running header"
    for xml in paragraphs:
        document.element.body.insert(-1, parse_xml(f"<w:p {nsdecls('w')}>{xml}</w:p>"))
    assert said(saved(document), "upload") == [s for own in paragraphs.values() for s in own]


def test_words_headings_and_lists_are_the_context():
    document = docx.Document()
    document.add_heading("Policy", 0)
    document.add_heading("1. Travel", 1)
    document.add_heading("2. Home", 1)
    document.add_paragraph("We do not cover:")
    document.add_paragraph("Water", "List Bullet")
    document.add_page_break()
    document.add_paragraph("<Rain> *or* hail", "List Bullet 2")
    read = document_of(saved(document), "a.docx")
    assert context(read, "<Rain> *or*") == ["Policy", "Home", "We do not cover:", "Water"]


@pytest.mark.parametrize(("make", "name"), [(word_table, "a.docx"), (workbook, "a.xlsx")])
def test_merged_cells_count_wherever_they_lie(make, name):
    assert said(make(ROWS), name) == SAID
    rows = [["Fares", "", "", ""], ["Route", "Class", "Fare", ""], ["", "", "Adult", "Child"]]
    rows += [["North", "First", "30", "15"], ["", "Deck", "8", ""]]
    merged = [((0, 0), (0, 3)), ((1, 2), (1, 3)), ((3, 0), (4, 0)), ((4, 2), (4, 3))]
    assert said(make(rows, [*merged, ((1, 0), (2, 0))]), name) == [
        "Fares",
        "Route: North, Class: First, Fare Adult: 30, Fare Child: 15",
        "Route: North, Class: Deck, Fare Adult: 8, Fare Child: 8",
    ]


def test_a_table_of_names_and_values_has_no_header():
    rows = [["Name", "Heron"], ["Port", "Marlow"]]
    assert said(word_table(rows), "a.docx") == ["Name: Heron", "Port: Marlow"]


def test_a_sheet_is_read_as_it_is_shown():
    shown = [
        (0.125, "0.0%", "12.5%"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-2.5, "[$€-407]0_);[Red](0)", "-€3"),
        (4, '0" kg"', "4 kg"),
        (123, "00000", "00123"),
        (0.1 + 0.2, "General", "0.3"),
        (datetime.datetime(2031, 5, 3), "d-mmm", "2031-05-03"),
        (datetime.time(9, 30), "h:mm", "09:30"),
        (False, "General", "no"),
    ]
    book = openpyxl.Workbook()
    book.active.append(["Kind", "Value"])
    for row, (value, number_format, _) in enumerate(shown, 2):
        book.active.append(["A", value])
        book.active.cell(row, 2).number_format = number_format
    later = book.create_sheet("Winter")
    later["C3"], later["C4"] = "Dogs may stay.", "Cats may stay."
    later["C3"].font = Font(strike=True)
    book.create_sheet("Old").append(["Birds may stay."])
    book["Old"].sheet_state = "hidden"
    expected = [f"Kind: A, Value: {text}" for *_, text in shown]
    assert said(saved(book), "a.xlsx") == [*expected, "Winter", "Cats may stay."]


def test_words_that_are_struck_out_inside_a_cell():
    """Excel keeps a cell's text apart from the sheet, which openpyxl does not write so."""
    strings = '<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><si>'
    strings += "<r><t>Dogs are</t></r><r><rPr><strike/></rPr><t> not</t></r><r><t> welcome.</t></r>"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    entry = f'<Override PartName="/xl/strings.xml" ContentType="{kind}"/><Default'
    plain = zipfile.ZipFile(io.BytesIO(workbook([[0]])))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("xl/strings.xml", strings + "</si></sst>")
        for name in plain.namelist():
            xml = plain.read(name).decode().replace('t="n"', 't="s"')
            if name == "[Content_Types].xml":
                xml = re.sub("<Override[^>]*sharedStrings[^>]*>", "", xml)
            archive.writestr(name, xml.replace("<Default", entry, 1))
    assert said(file.getvalue(), "a.xlsx") == ["Dogs are welcome."]


@given(
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([[], [["Depots"], []], [["Depots", "", ""]]]),
    st.sampled_from([[], [[]], [["", "", ""]], ROWS[:1]]),
)
def test_a_table_as_spreadsheets_save_it(delimiter, quoting, end, encoding, title, between):
    rows = [*title, *ROWS[:2], *between, ROWS[2]]
    text = as_csv(rows, delimiter=delimiter, quoting=quoting, lineterminator=end)
    document = document_of(text.encode(encoding), "a.csv")
    assert [s.text for s in document.said] == ["Depots"] * bool(title) + SAID
    last = document.said[-1]
    assert document.text == text and document.line_of(last.start) == len(rows)
    assert text[last.start : last.end].replace('"', "") == f"Derby{delimiter}9"


def test_a_header_of_two_rows_in_csv():
    grouped, with_units = b"Route,Fare,\n,Adult,Child\nNorth,30,15", b"Van,Load\n,kg\nA,900"
    assert said(grouped, "a.csv") == ["Route: North, Fare Adult: 30, Fare Child: 15"]
    assert said(with_units, "a.csv") == ["Van: A, Load kg: 900"]


def test_several_tables_long_cells_and_stray_quotes():
    text = 'Item,Size\n"Pipe,6\nHose,8"\nTap,2\n\nStaff\nName,Age,Town\nAnn,40,Ely\n'
    document = document_of(text.encode(), "a.csv")
    assert [s.text for s in document.said][1:3] == ['Item: Hose, Size: 8"', "Item: Tap, Size: 2"]
    assert context(document, "Name: Ann, Age: 40, Town: Ely") == ["Staff"]
    prose = as_csv([["Topic", "Text"], ["Pets", "Dogs may stay. " * 30 + "Cats may not."]])
    document = document_of(prose.encode(), "a.csv")
    assert sentence(document, "Cats").text == "Cats may not."
    assert context(document, "Cats") == ["Topic: Pets"]
    with pytest.raises(InputError, match=r"a\.csv, line 3: the row has 3 fields"):
        document_of(b"Item,Price\nTap,4\nPipe,1,200\nHose,5\n", "a.csv")


def test_json_lines_are_records():
    data = b'{"inn": "Heron", "pets": false}\n\n{"inn": "Swan", "pets": true}\n'
    assert context(document_of(data, "a.jsonl"), "pets: yes") == ["inn: Swan"]


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx"])
def test_refusals_name_the_file(name):
    with zipfile.ZipFile(large := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "")
        archive.infolist()[0].file_size = 101_000_000
    whole = workbook(ROWS) if name == "a.docx" else word_table(ROWS)
    cases = {
        large.getvalue(): f"{name} unpacks past the limit of 100 MB",
        OLD_OFFICE + bytes(99): f"{name} is protected by a password",
        whole: f"cannot read {name} as",
        whole[:500]: f"cannot read {name} as",
    }
    for data, cause in cases.items():
        with pytest.raises(InputError, match=cause):
            document_of(data, name)


def test_a_sheet_of_far_flung_cells_is_refused():
    book = openpyxl.Workbook()
    for row in range(1, 200):
        book.active.cell(row, 16_000, "x")
    with pytest.raises(InputError, match="limit of 2,000,000 cells"):
        document_of(saved(book), "a.xlsx")
