"""Answers and sources as documents: sentences of plain text, each with its place and context.

A reader turns a format into `Block`s, and `Document` cuts those into sentences. `read_text` reads a
string: plain text, Markdown, HTML or a JSON record. A format of files is one module in `formats/`.
"""

from diin_data.documents.document import Document, Sentence
from diin_data.documents.strings import plain_text, read_source, read_text, says_nothing

__all__ = ["Document", "Sentence", "plain_text", "read_source", "read_text", "says_nothing"]
