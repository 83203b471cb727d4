"""Text as language models, web pages and word processors write it."""

import unicodedata

import pytest
from diin_data.text.cleaning import clean, clean_pair, usual_capitals
from diin_data.text.sentences import sentence_spans, split_sentences
from hypothesis import given
from hypothesis import strategies as st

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
    "wrapped": lambda text: text.replace(" isn't", "\r\n  isn't"),
}
TEXT = [
    "3 * 4 * 5 is 60, and 2**3 or 2 ** 3 is 8, not a*b*c.",
    "Call snake_case_name or _private, not f**k.",
    "If a < b and c > d, or a <b and c> d, use List<String> or </s>.",
    "x[1] is larger than x[2], a[i][j], argv[1], or my_list[3].",
    "It lies in [0, 1], and the list is [1, 2, 3].",
    "It is 10³ m², ½ of -5, or #1 at AT&T in C#.",
    "1984. That was the year.",
    "> 5 people came, and the dogs' bowls weren't Chris' job.",
]


@pytest.mark.parametrize("dress", DRESSINGS.values(), ids=DRESSINGS)
def test_dressing_changes_neither_the_text_nor_its_sentences(dress):
    assert clean(dress(SENTENCE)) == SENTENCE
    two = f"{dress(SENTENCE)}\n{dress(SENTENCE)}"
    assert list(map(clean, split_sentences(two))) == [SENTENCE] * 2


@pytest.mark.parametrize("text", TEXT)
def test_what_only_looks_like_markup_stays(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("# Flat\n- No pets\n- A new\n  oven", "Flat. No pets. A new oven"),
        ("<ul><li>No pets</li><li>10<sup>3</sup> &lt;b&gt;</li></ul>", "No pets. 10^3 <b>"),
        ("| Item | Price |\n|---|--:|\n| Tea | 3 |", "Item | Price. Tea | 3"),
    ],
)
def test_a_block_ends_a_sentence(text, cleaned):
    assert clean(text) == cleaned


@pytest.mark.parametrize("dress", [str.title, str.upper, lambda text: text.replace("not", "NOT")])
def test_case_is_restored_from_the_other_text_and_the_usual_spelling(dress):
    names = usual_capitals(["man", "Paris", "Man", "paris", "Bill", "bill"])
    premise, hypothesis = "He paid McCoy a bill.", "A man isn't in Paris. I did not bill McCoy."
    assert clean_pair(premise, dress(hypothesis), names) == (premise, hypothesis)
    assert clean_pair(dress(hypothesis), premise, names) == (hypothesis, premise)


def test_a_name_is_not_title_case():
    assert clean_pair("Ann Lee", "Ann is in New York.") == ("Ann Lee", "Ann is in New York.")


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
        ["彼は寝ている。", "犬が走る。"],
    ],
)
def test_sentences_keep_their_text(sentences):
    assert split_sentences("".join(sentences)) == [sentence.strip() for sentence in sentences]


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
    found = [(kind, clean(text[start:end])) for start, end, kind in sentence_spans(text)]
    assert [pair for pair in found if pair[0] != "code"] == [
        ("heading", "The 😀 flat"),
        ("text", "It is small."),
        ("text", "It has:"),
        *(("list item", item) for item in ("A new oven", "No pets.", "No smoking", "A garden")),
        ("text", "It is cheap."),
        ("table header", "Item | Price"),
        ("table row", "Tea. Milk | 3"),
    ]
    assert found[-1][0] == "code" and found[-1][1].startswith("print(")


PIECES = [
    *"\n\n\r\t  .!?\"'*_`#>|-()<é😀\u200b…•",
    "Word",
    " Word",
    "1. ",
    "- ",
    "[1]",
    "<p>",
    "<li>",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_spans_are_in_order_and_lose_no_word(text):
    spans = sentence_spans(text)
    edges = [edge for span in spans for edge in span[:2]]
    assert edges == sorted(edges) and all(0 <= start < end <= len(text) for start, end, _ in spans)
    if "``" not in text:  # a fence's language is no word of the text
        assert sum(text[start:end].count("Word") for start, end, _ in spans) == text.count("Word")
