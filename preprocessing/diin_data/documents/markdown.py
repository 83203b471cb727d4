"""Turns Markdown, and the HTML in it, into an outline of tags around numbered runs of text.

Neither Markdown's parser nor HTML's reports where its text came from. So the text is kept here,
with its places, and the HTML parser sees only each run's number.
"""

import re
from collections.abc import Callable
from functools import cache
from itertools import accumulate

from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.html_re import attribute
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from diin_data.documents.placed import Placed, Style
from diin_data.documents.wording import CLOSING, OPENING, usual_characters

_Rule = Callable[[StateInline, bool], bool]

_BLOCK_TAGS = frozenset(
    """address article aside blockquote body br caption center dd details div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html legend li main nav ol option
    p pre section summary table tbody td tfoot th thead title tr ul""".split()
)
_KEPT_TAGS = frozenset("a b code del kbd s strike strong sup".split())  # they change the reading
_VOID_TAGS = frozenset("area base col embed img input link meta source wbr".split())
_TAG = re.compile(rf"<(/?)([A-Za-z][\w:-]*)({attribute}*)\s*/?>|<[!?](?i:doctype|xml)[^<>]*>")
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w:-]*)\s*>")
_CELL_SPAN = re.compile(r"""\b(?:row|col)span\s*=\s*["']?\d{1,3}\b""", re.IGNORECASE)
# As in Pandoc, "$5 and $10" is no formula.
_FORMULA = re.compile(
    r"\\\((.{1,500}?)\\\)|\\\[(?![\d, ]+\\\])(.{1,500}?)\\\]|\$\$(.{1,500}?)\$\$"
    r"|(?<!\w)\$(?![\s,.)])((?:\\.|[^$\\\n]){1,200})(?<![\s(/-])\$(?![\d$])|(\\boxed\{[^{}]*\})",
    re.DOTALL,
)
_HAS_INLINE_MARKUP = re.compile(r"[*_~`<&\[\\$]")
_STRAY_STARS = re.compile(r"(?<![\w*])\*{2,3}(?=[^\s*])|(?<=[^\s*])\*{2,3}(?![\w*])|(?<=:)\*\*")
_HIDING = re.compile(r"line-through|display: ?none|\shidden(?=[\s=>]|$)")
_ALT = re.compile(r"""(?i)\balt=["']([^"']+)""")
_PROSE_FENCES = ("markdown", "md", "text", "txt", "plaintext")
_BAR = re.compile(r"(?<!\\)\|")
_DEEPEST = 60  # Markdown's parser drops what lies deeper


class Outline:
    def __init__(self, text: Placed) -> None:
        self.runs: list[Placed] = []
        self._html: list[str] = []
        closings = _CLOSING_TAG.finditer(text.text)
        self._last_closing = {tag[1].lower(): text.places[tag.start(), 0] for tag in closings}
        self._has_hidden = bool(_HIDING.search(text.text))
        self._add_blocks(text)

    @property
    def html(self) -> str:
        return "".join(self._html)

    def _add(self, run: Placed) -> None:
        if len(run):
            self._html.append(f"{len(self.runs)};")
            self.runs.append(run)

    def _add_blocks(self, text: Placed) -> None:
        starts = [0, *accumulate(len(line) + 1 for line in text.text.split("\n"))]
        tokens = _parser().parse(text.text)
        if any(token.level >= _DEEPEST - 1 for token in tokens):
            return self._add(text)
        is_in_row = is_in_header = False
        for token in tokens:
            first, end = token.map or (0, 0)
            lines = text[starts[first] : starts[end]]
            if token.tag == "tr":
                is_in_row = token.nesting > 0
                if is_in_row:
                    self._add_row(lines.strip(), "th" if is_in_header else "td")
            elif is_in_row:
                continue
            elif token.type == "inline":
                self._add_inline(_without_block_marks(lines, token.content))
                self._add(Placed.at("\n\n", lines.end, lines.end))
            elif token.type == "fence":
                self._add_fence(lines, token)
            elif token.tag != "p":
                is_in_header = token.type == "thead_open"
                self._html.append(f"<{'/' * (token.nesting < 0)}{token.tag}>")

    def _add_fence(self, lines: Placed, token: Token) -> None:
        """Only a closed one is code: an open one would swallow the rest of the text."""
        first, end = token.map or (0, 0)
        opening = lines.text.partition("\n")[0]
        is_closed = end - first == len(token.content.splitlines()) + 2
        inner = lines[len(opening) + 1 : lines.text.rstrip().rfind("\n") + 1]
        if not is_closed:
            self._add_inline(lines[len(opening) if len(token.info.split()) < 2 else 0 :])
        elif token.info.strip() in _PROSE_FENCES:
            self._add_blocks(inner)
        else:
            self._html.append("<pre>")
            self._add(inner)
            self._html.append("</pre>")

    def _add_row(self, line: Placed, tag: str) -> None:
        """The parser would drop the cells that the header lacks."""
        line = line[len(line) - len(line.text.lstrip("> ")) :]
        bars = [found.start() for found in _BAR.finditer(line.text)]
        edges = [*([] if bars[:1] == [0] else [-1]), *bars]
        edges += [] if bars[-1:] == [len(line) - 1] else [len(line)]
        self._html.append("<tr>")
        for left, right in zip(edges, edges[1:], strict=False):
            self._html.append(f"<{tag}>")
            if left == 0:
                self._add(line[:1].as_(OPENING))
            self._add_inline(line[left + 1 : right].strip())
            if right == len(line) - 1:
                self._add(line[-1:].as_(CLOSING))
        self._html.append("</tr>")

    def _add_inline(self, text: Placed) -> None:
        if not _HAS_INLINE_MARKUP.search(text.text):
            return self._add(text)
        tokens: list[Token] = []
        _parser().inline.parse(text.text, _parser(), {}, tokens)
        at, is_literal = 0, list[bool]()
        for token in tokens:
            size = len(token.content if token.type == "text" else token.markup)
            raw = text[at : token.meta.get("end", at + size)]
            if token.type == "text":
                self._add(raw.sub(_STRAY_STARS, OPENING))
            elif token.type == "code_inline":
                self._add(raw[:size].as_(OPENING))
                self._add(raw[size:-size].styled(Style.CODE))
                self._add(raw[-size:].as_(CLOSING))
            elif token.type == "tag":
                self._add_tag(raw)
            elif token.type == "link_open":
                raw = text[at : at + 1]
                self._add_edge(raw, "a", True)
            elif token.nesting:
                if token.nesting > 0:  # "3*4*5" is no emphasis
                    before = text.text[at - 1 : at]
                    is_literal.append(before.isalnum() if size == 1 else before.isdigit())
                if token.tag != "a" and (is_literal[-1] if token.nesting > 0 else is_literal.pop()):
                    self._add(raw)
                else:
                    self._add_edge(raw, token.tag, token.nesting > 0)
            elif len(raw):  # an entity, an escape, a formula, an image or a hard line break
                words = "\n" if token.type == "hardbreak" else token.content
                self._add(usual_characters(raw.as_(words)))
            at += len(raw)

    def _add_edge(self, raw: Placed, name: str, opens: bool) -> None:
        """Where an inline element opens or closes."""
        if opens and name in _KEPT_TAGS:
            self._html.append(f"<{name}>")
        self._add(raw.as_(OPENING if opens else CLOSING))
        if not opens and name in _KEPT_TAGS:
            self._html.append(f"</{name}>")

    def _add_tag(self, raw: Placed) -> None:
        """`List<String>` and "a <b and c> d" are text, since nothing closes them."""
        tag = _TAG.match(raw.text)
        if not tag or not tag[2]:
            return
        closes, name, attributes = bool(tag[1]), tag[2].lower(), tag[3].lower()
        is_closed = closes or self._last_closing.get(name, -1) > raw.start
        has_values = "=" in attributes
        if name in _BLOCK_TAGS and (is_closed or has_values or not attributes):
            self._add_structure("h1" if name == "title" else name, closes, attributes)
        elif name == "input" and "checkbox" in attributes:
            self._add(raw.as_("☑ " if "checked" in attributes else "☐ "))
        elif name == "img" and (alt := _ALT.search(tag[3])):
            self._add(raw.as_(f" {alt[1]} "))
        elif name == "a" and not closes and "href" not in attributes:  # often left open
            self._add(raw.as_(OPENING))
        elif is_closed:
            # Any element may hide its text. Most never reach the tree, since many are left open.
            is_span = self._has_hidden and name not in _KEPT_TAGS and name not in _VOID_TAGS
            if is_span and not closes:
                self._add_structure("span", False, attributes)
            self._add_edge(raw, name, not closes)
            if is_span and closes:
                self._add_structure("span", True, "")
        elif not has_values and (attributes or name not in _VOID_TAGS | _KEPT_TAGS):
            self._add(raw)

    def _add_structure(self, name: str, closes: bool, attributes: str) -> None:
        """A tag with only the attributes that change the reading."""
        kept = [re.sub("[\"']", "", span) for span in _CELL_SPAN.findall(attributes)]
        kept += ["hidden"] * bool(_HIDING.search(attributes))
        self._html.append(f"</{name}>" if closes else f"<{name} {' '.join(kept)}>")


def _without_block_marks(lines: Placed, content: str) -> Placed:
    """The parser's text of a paragraph or a heading, found again in its lines."""
    if lines.text.rstrip("\n") == content:
        return lines[: len(content)]
    parts, start = [], 0
    for line, words in zip(lines.text.split("\n"), content.split("\n"), strict=False):
        first = start + line.rfind(words := words.strip())
        start += len(line) + 1
        parts += [lines[first : first + len(words)], lines[start - 1 : start]]
    return Placed.joined(parts[:-1])


def _noting_its_end(rule: _Rule) -> _Rule:
    def noting(state: StateInline, silent: bool) -> bool:
        count = len(state.tokens)
        if (matched := rule(state, silent)) and len(state.tokens) > count and not silent:
            state.tokens[-1].meta["end"] = state.pos
        return matched

    return noting


def _tag(state: StateInline, silent: bool) -> bool:
    """As the parser's own rule, but with Word's `<o:p>`, and without comments."""
    if found := _TAG.match(state.src, state.pos, state.posMax):
        if not silent:
            state.push("tag", "", 0)
        state.pos = found.end()
    return bool(found)


def _formula(state: StateInline, silent: bool) -> bool:
    if found := _FORMULA.match(state.src, state.pos, state.posMax):
        if not silent:
            from pylatexenc.latex2text import LatexNodes2Text

            # An unescaped % would start a comment, and hide the rest.
            latex = re.sub(r"(?<!\\)%", r"\\%", found[found.lastindex or 0])
            try:
                words = LatexNodes2Text().latex_to_text(latex).strip()
            except Exception:  # the library fails in many ways on broken formulas
                words = latex
            state.push("formula", "", 0).content = words
        state.pos = found.end()
    return bool(found)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    # Indented text is more often prose than code. The others would drop or rewrite text.
    parser.disable(["code", "html_block", "reference", "autolink", "newline"])
    parser.core.ruler.enableOnly(["block"])
    parser.inline.add_terminator_char("$")
    parser.inline.ruler.before("escape", "formula", _noting_its_end(_formula))
    own = {"backticks": rules_inline.backtick, "html_inline": _tag}
    for name in ("escape", "backticks", "link", "image", "html_inline"):
        parser.inline.ruler.at(name, _noting_its_end(own.get(name) or getattr(rules_inline, name)))
    return parser
