"""A record on each line."""

import re

from diin_data.documents.blocks import Block
from diin_data.documents.document import Document
from diin_data.documents.extracting import decoded_text
from diin_data.documents.placed import Placed
from diin_data.documents.records import is_record, record_blocks
from diin_data.errors import InputError

SUFFIXES = (".jsonl", ".ndjson")


def read(data: bytes, name: str) -> Document:
    text, blocks = decoded_text(data, name), list[Block]()
    if is_record(text):  # an array, whatever the file's name says
        return Document.of(text, record_blocks(Placed.of(text)))
    for line in re.finditer(r"\S[^\r\n]*", text):
        if not is_record(line[0]):
            number = text.count("\n", 0, line.start()) + 1
            raise InputError(f"{name}, line {number}: expected one JSON object: {line[0][:60]!r}")
        blocks += record_blocks(Placed.of(line[0], line.start()))
    return Document.of(text, blocks)
