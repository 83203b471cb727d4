"""Text as language models, web pages and word processors write it."""

import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diin_data.documents import plain_text, read_source, read_text
from diin_data.errors import InputError
from diin_data.text.capitals import recased, usual_capitals

SENTENCE = "The café's cook isn't saying \"stop\" to José."
DRESSINGS = {
    "bold": "**{}**".format,
    "italic": "*{}*".format,
    "underscores": "__{}__".format,
    "bold italic": "_**{}**_".format,
    "a bold word": lambda text: text.replace(" cook ", " **cook** "),
    "italic words": lambda text: text.replace(" cook isn't ", " *cook* _isn't_ "),
    "code": lambda text: text.replace("cook", "`cook`"),
    "link": lambda text: text.replace("cook", '[cook](https://x.org/Cook_(job)?a=1 "A. Title")'),
    "whole link": "[{}](https://x.org)".format,
    "heading": "## {}".format,
    "bullet": "- {}".format,
    "round bullet": "•\t{}".format,
    "number": "12. {}".format,
    "task": "* [x] {}".format,
    "block quote": "> {}".format,
    "html": '<div class="a"><p>{}</p><br/><!-- No. --></div><script>a.B = "<b>"</script>'.format,
    "inline html": lambda text: text.replace("cook", "<a href='x.html'><EM>cook</EM></a>"),
    "entities": lambda text: text.replace("'", "&#39;").replace("é", "&eacute;"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0", 2).replace(" ", "&nbsp;"),
    "citation": lambda text: f"{text[:-1]} [1].",
    "glued citations": lambda text: f"{text[:-1]}[1][23].",
    "citation after the stop": "{} [1, 2]".format,
    "inner citation": lambda text: text.replace("cook", "cook [2-4]"),
    "citation in brackets": lambda text: f"{text[:-1]} ([1]).",
    "escaped citation": lambda text: f"{text[:-1]} \\[1\\]^[2].",
    "html wrap": lambda text: text.replace(" cook", "<br/>cook"),
    "footnote": "{}[^note]".format,
    "linked citation": "{} [[1]](https://x.org)".format,
    "named citation": lambda text: f"{text[:-1]} (Source 2)【4:0†source】.",
    "superscript": "{}¹²".format,
    "html superscript": "{}<sup>3</sup>".format,
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    **{f"apostrophe {a}": lambda text, a=a: text.replace("'", a) for a in "’‘´`ʼ′＇"},
    **{
        f"quotes {a}": lambda text, a=a, b=b: text.replace('"stop"', f"{a}stop{b}")
        for a, b in ("“”", "„“", "‘’", "''", "«»", ("« ", " »"), ("``", "''"))
    },
    "full width": lambda text: text.translate({c: c + 0xFEE0 for c in range(0x21, 0x7F)}),
    "invisible": lambda text: "\ufeff" + "\u200b".join(text).replace("k", "\xadk\u2060"),
    "terminal colours": "\x1b[1;32m{}\x1b[0m".format,
    "file citation": lambda text: f"{text[:-1]} [Menu_2031.pdf#page=3].",
    "hyphenated": lambda text: text.replace("saying", "say-\ning"),
    "a struck word": lambda text: text.replace("cook", "~~waiter~~ cook"),
    "wrapped": lambda text: text.replace(" isn't", "\r\n  isn't"),
}
TEXT = [
    "It costs $5, or $10 with 3*4*5 cards, pre- and post-war.",
    "3 * 4 * 5 is 60, and 2**3 or 2 ** 3 is 8, not a*b*c.",
    "Call snake_case_name or _private, not f**k.",
    "If a < b and c > d, or a <b and c> d, use List<String> or <T>.",
    "x[1] is larger than x[2], a[i][j], argv[1], or my_list[3].",
    "It lies in [0, 1], and the list is [1, 2, 3].",
    "It is 10³ m², ½ of -5, or #1 at AT&T in C#.",
    "The ferry of Lee, R-S.C., is late- this is why.",
    "1984. That was the year.",
    "> 5 people came, and the dogs' bowls weren't Chris' job.",
]


@pytest.mark.parametrize("dress", DRESSINGS.values(), ids=DRESSINGS)
def test_dressing_changes_neither_the_text_nor_its_sentences(dress):
    assert plain_text(dress(SENTENCE)) == SENTENCE
    two = f"{dress(SENTENCE)}\n{dress(SENTENCE)}"
    assert [sentence.text for sentence in read_text(two).said] == [SENTENCE] * 2


@pytest.mark.parametrize("text", TEXT)
def test_what_only_looks_like_markup_stays(text):
    assert plain_text(text) == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("# Flat\n- No pets\n- A new\n  oven", "Flat. No pets. A new oven"),
        ("<ul><li>No pets</li><li>10<sup>3</sup> &lt;b&gt;</li></ul>", "No pets. 10^3 <b>"),
        ("| Item | Price |\n|---|--:|\n| Tea | 3 |", "Item: Tea, Price: 3"),
        ("| | Basic | Pro |\n|-|-|-|\n| SSO | ✗ | ✓ | Soon |", "SSO, Basic: no, Pro: yes, Soon"),
        (
            "<table><tr><th rowspan=2>Room<th colspan=2>Price<tr><th>May<th>June"
            "<tr><td rowspan=2>Loft<td><p>80</p><td>90<tr><td colspan=2>70</table>",
            "Room: Loft, Price May: 80, Price June: 90. Room: Loft, Price May: 70, Price June: 70",
        ),
        ("<table><tr><th>Born<td>1990<tr><th>Town<td>Oslo</table>", "Born: 1990. Town: Oslo"),
        (
            "- [ ] Paid\n- [x] Read\n❌ Pets are not allowed\n✅ Gym",
            "It is not true that paid. Read. Pets are not allowed. Gym",
        ),
        ('<s>Pets stay.</s> <i style="text-decoration: line-through">Cats go.</i> No.', "No."),
        ('<p hidden>Pets stay.</p><span style="display:none">Cats <b>go</b>.</span> No.', "No."),
        (
            "<table><tr><td>Ann<td>Sales<td>Oslo<tr><td>Bo<td>IT<td>Rome</table>",
            "Ann, Sales, Oslo. Bo, IT, Rome",
        ),
        ("Add a <script> tag. End with </script>.", "Add a tag. End with."),
        ("1998. It opened.\nIt is [40].", "1998. It opened. It is [40]."),
        ("Sure:\n```markdown\n**Pets** stay.\n```", "Sure: Pets stay."),
        ("It is hot ([x.org](http://x.org)) now (Source: Guide) [1, p. 4].", "It is hot now."),
        ('[{"id": 7, "name": "Swan", "at": [1, 2]}]', "id: 7. name: Swan. at: 1, 2"),
        ("Free parking? ❌", "Free parking? no"),
        ("<del>Pets stay. <script>Cats go.", "Pets stay. <script>Cats go."),
        (r"It is \(2.5\,\text{mm}\), $1{,}200$ or $\mathbf{18}\%$.", "It is 2.5 mm, 1,200 or 18%."),
        (
            '{"name": "Inn", "pool": null, "extras": {"freeParking": false}}',
            "name: Inn. extras: no free parking",
        ),
        ("{'tags': ['a', 'b'], 'note': 'It\\'s **new**.'}", "tags: a, b. note: It's new."),
        ('```json\n{"town": "Troms\\u00f8"}\n```', "town: Tromsø"),
    ],
)
def test_what_a_text_says(text, cleaned):
    assert plain_text(text) == cleaned


@pytest.mark.parametrize("dress", [str.title, str.upper, lambda text: text.replace("not", "NOT")])
def test_case_is_restored_from_the_other_text_and_the_usual_spelling(dress):
    names = usual_capitals(["man", "Paris", "Man", "paris", "Bill", "bill"])
    premise, hypothesis = "He paid McCoy a bill.", "A man isn't in Paris. I did not bill McCoy."
    assert recased(dress(hypothesis), premise, names) == hypothesis
    assert recased(premise, dress(hypothesis), names) == premise


def test_a_name_is_not_title_case():
    assert recased("Ann Lee", "Ann is in New York.", {}) == "Ann Lee"


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Smith of the U.S. Navy paid 3.50.", ' "Why?" she said.', " No!", "\n\nEnd"],
        ["It cost 3.50 at the door.", "Was it long?", "I left.", "Nobody clapped."],
        ["See www.Example.com, Node.js or ASP.NET.", " Write to Ann.Lee@x.org.", " Use `a.B`."],
        ["It **rose.**", " It fell.[1]", " It [held.](http://x.org/A.B)", " <b>It</b> ended. [2]"],
        ['He is 5" tall.', " The dogs' bowl isn't.", ' She is 6" tall.'],
        ['He said "Stop. Go home."', " She left."],
        ["It was opened by Queen\nElizabeth in 1990.", "\nIt has\nten rooms."],
        ["Harbour Museum", "\nThe museum stands beside the ferry pier."],
        ["No pets", "\nA new oven", "\nA shared garden"],
        ["a man sleeps.", " a dog runs."],
        ["It is 41 m.", " Boats weigh 3 lb.", " Take vitamin C.", " The end is at 9 p.m."],
        ["Der Vertrag endet am 3. Mai und nicht im Juni.", " Er ist kurz."],
        ["Payment goes to Acme\nHoldings Limited unless\nSection 4 applies."],
        ["वह सो रहा है।", " कुत्ता दौड़ता है।"],
        ["彼は寝ている。", "犬が走る。"],
    ],
)
def test_sentences_keep_their_text(sentences):
    text = "".join(sentences)
    assert [text[s.start : s.end] for s in read_text(text).said] == list(map(str.strip, sentences))


MARKDOWN = """# The 😀 flat

It is small. It has:
1. A new
   oven
   * No pets. No smoking
• A garden

It is cheap.
---
| Item | Price |
|---|---|
| Tea. Milk | 3 |

```python
print("<p>")
```
"""
HTML = """<html><head><style>p { x: 1 }</style></head><h1>The 😀 flat</h1>
<p>It is small. It has:</p><ol><li>A new
   oven<li><p>No pets. No smoking</p></li><li>A garden</ol>It is cheap.
<table><tr><th>Item</th><th>Price</th></tr><tr><td>Tea. Milk</td><td>3</td></tr></table>
<pre>print("&lt;p&gt;")</pre>"""


@pytest.mark.parametrize("text", [MARKDOWN, MARKDOWN.replace("\n", "\r\n"), HTML])
def test_each_sentence_has_its_kind_of_block(text):
    found = [(sentence.kind, sentence.text) for sentence in read_text(text).said]
    assert [pair for pair in found if pair[0] != "code"] == [
        ("heading", "The 😀 flat"),
        ("text", "It is small."),
        ("text", "It has:"),
        *(("list item", item) for item in ("A new oven", "No pets.", "No smoking", "A garden")),
        ("text", "It is cheap."),
        ("table header", "Item: Price"),
        ("table row", "Item: Tea. Milk, Price: 3"),
    ]
    assert found[-1][0] == "code" and found[-1][1].startswith("print(")


def test_a_sentence_knows_what_it_stands_under():
    text = "# Inn\n## Old\nGone.\n## Rules\nNot allowed:\n- Pets\n  - Dogs\n- Bikes\n\nThe end."
    context = {s.text: [above.text for above in s.context] for s in read_text(text).said}
    assert context["Dogs"] == ["Inn", "Rules", "Not allowed:", "Pets"]
    assert context["Bikes"] == ["Inn", "Rules", "Not allowed:"]
    assert context["The end."] == ["Inn", "Rules"]


def test_pages_are_joined_without_their_headers_and_footers():
    bodies = "It began in May. The cost will be met by", "a donor. Work starts soon.", "It ends."
    source = read_source(
        "\f".join(f"Annual report\n{b}\nPage {n} of 3\n" for n, b in enumerate(bodies, 1))
    )
    assert [(s.text, source.page_of(s.start), source.line_of(s.start)) for s in source.said] == [
        ("It began in May.", 1, 2),
        ("The cost will be met by a donor.", 1, 2),
        ("Work starts soon.", 2, 5),
        ("It ends.", 3, 8),
    ]


def test_lines_that_differ_in_a_number_are_no_running_footer():
    source = read_source("Room 101\nThe fee is 20 euros.\n\fRoom 102\nThe fee is 35 euros.\n")
    assert len(source.said) == 4


@pytest.mark.parametrize("text", ["<div>" * 5000 + "Hi", '{"a":' * 400 + "1" + "}" * 400])
def test_deep_nesting_is_refused(text):
    with pytest.raises(InputError, match="nested at most"):
        read_text(text)


PIECES = [
    *"\n\n\r\t\f  .!?\"'*_`#>|-()[]<é😀\u200b…•✗$\\",
    *["1. ", "- ", "[1]", "**", "~~", "```\n", "&amp;", "](x)", "![", "[ ] "],
    *["<!--", "-->", "<think>", "</think>"],
    "|-|-|\n",
    *(
        f"<{end}{tag}>"
        for tag in "p li b del table tr td th h2 pre br sup".split()
        for end in ("", "/")
    ),
]
# Each word is another one, so that its place cannot be mistaken.
MARKUP = st.lists(st.sampled_from([*PIECES, *[None] * 20]), max_size=40).map(
    lambda pieces: "".join(piece or f" Word{n}x " for n, piece in enumerate(pieces))
)


@settings(max_examples=500)
@given(MARKUP)
def test_offsets_are_exact_and_no_word_is_lost(text):
    sentences = read_text(text).sentences
    edges = [edge for sentence in sentences for edge in (sentence.start, sentence.end)]
    assert edges == sorted(edges) and all(0 <= s.start < s.end <= len(text) for s in sentences)
    for sentence in sentences:
        read, raw = (
            re.findall(r"ord\d+x", t) for t in (sentence.text, text[sentence.start : sentence.end])
        )
        if sentence.kind != "table row":  # which also names its columns
            assert set(read) <= set(raw)
        if not re.search(r"~~|<del>|<!--|<think>|\]\(", text):
            assert set(raw) <= set(read)
    if "```" not in text and "](" not in text:  # a fence's language and a link's target are no text
        assert sum(text[s.start : s.end].count("Word") for s in sentences) == text.count("Word")
