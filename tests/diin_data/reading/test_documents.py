"""Files and folders as sources."""

import json
from pathlib import Path

import pytest

from diin_data.errors import InputError
from diin_data.reading.documents import read_documents
from diin_data.reading.sources import Source

ANSWER, FACTS = "Parking is free.\n", "Parking costs 20 euros."


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes").mkdir()
    Path("notes/facts.md").write_text(FACTS)
    Path("answer.md").write_text(ANSWER)


def read(*names):
    return read_documents([Source.named(name) for name in names], ANSWER)


def test_linked_folders_are_read_once():
    Path("top").mkdir()
    for link, target in {"top/linked": "../notes", "notes/loop": ".", "top/x": "linked"}.items():
        Path(link).symlink_to(target)
    assert read("top", "notes") == {"top/linked/facts.md": FACTS}


def test_a_folders_bad_files_are_listed_and_a_named_one_is_refused():
    files = {"a.pdf": b"%PDF-1.4", "b.png": b"\0", "c.txt": b"caf\xe9", "d.docx": b"PK"}
    for name, data in (files | {"~$d.docx": b"", ".hidden": b""}).items():
        Path("notes", name).write_bytes(data)
    Path("notes/e.md").symlink_to("gone.md")
    documents = read("notes")
    assert list(documents) == ["notes/facts.md"]
    assert list(documents.unread) == [f"notes/{name}" for name in (*files, "e.md")]
    assert all(name in why for name, why in documents.unread.items())
    with pytest.raises(InputError, match=r"c\.txt, line 1: this is not UTF-8"):
        read("notes", "notes/c.txt")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("answer.md", ANSWER),
        ("copy.txt", "\ufeff**Parking** is\r\nfree."),
        ("page.html", f'<meta name="generator" content="diin-tf"><p>{ANSWER} Or not.'),
        ("out.json", json.dumps({"score": 0, "verdict": "", "text": ANSWER, "claims": []})),
        ("out.txt", f"? unsupported   0.02  {ANSWER}"),
    ],
)
def test_neither_the_text_nor_a_report_of_it_is_a_source(name, text):
    Path(name).write_text(text)
    Path("link.md").symlink_to(name)
    for names in (["."], [name, "notes/facts.md"], ["link.md", "notes"]):
        assert list(read(*names).values()) == [FACTS]
    assert not read(name) and read(name).unread[name].startswith(f"{name} is")
