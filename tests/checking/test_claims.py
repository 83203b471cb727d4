"""What counts as a claim, and what the model is asked about it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diin_data.documents import read_text
from diin_tf.checking.claims import claims_of
from tests.diin_data.documents.test_strings import MARKUP
from tests.fake_models import overlap_model

ANSWER = """Sure! Here is a summary of the report.

# The hotel

**Opening times**

The pool opens at 9 a.m. [1]. Is it heated? It is **not** heated.

Here are the key points:

1. **Price:** a room costs $80
2. **Parking.** Guests park free. The garage has
   forty places.
- Pets are not allowed

```
pool.open()
```

| Room | Price |
|---|---|
| Single | $80 |

Sources:
- [Report](https://example.org/report)
- notes.txt

I hope this helps! Let me know if you have any other questions.
"""


def texts(text):
    return [text[c.sentence.start : c.sentence.end] for c in claims_of(read_text(text))[0]]


def hypotheses(text, question=None, reads_context=False, length=90):
    model = overlap_model(length=length, reads_context=reads_context)
    model.check(text, "Rain fell.", question)
    return [hypothesis for _, hypothesis in model.backend.seen]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_claim_is_a_sentence_or_a_row_and_the_rest_is_skipped_with_its_reason(line_end):
    text = ANSWER.replace("\n", line_end)
    assert texts(text) == [
        "The pool opens at 9 a.m. [1].",
        "It is **not** heated.",
        "**Price:** a room costs $80",
        "Guests park free.",
        f"The garage has{line_end}   forty places.",
        "Pets are not allowed",
        "| Single | $80 |",
    ]
    reasons = {part["text"]: part["reason"] for part in claims_of(read_text(text))[1]}
    assert reasons.items() >= {
        ("Is it heated?", "states nothing"),
        ("The hotel", "states nothing"),
        ("pool.open()", "code"),
        ("| Room | Price |", "table header"),
        ("notes.txt", "links"),
        ("1.", "markup"),
    }


@pytest.mark.parametrize(
    "sentence",
    [
        "Thanks to the new law, prices fell.",
        "I hope this helps, but the fee is not refundable.",
        "Yes, the pool is heated.",
        "No pets.",
        "Sorry, the museum is closed.",
        'The mayor asked "why?"',
        "Here is the only bridge in town.",
        "Feel free to bring your dog.",
        "The firm was founded in 1990 and has two aims:",
        "**Pets are allowed**",
        "Sources say that the mayor resigned.",
        "Breakfast is included, so shall I book a table?",
        "Towels cost nothing 🙂 Can I help with anything else?",
    ],
)
def test_what_only_looks_like_a_courtesy_or_a_title_is_checked(sentence):
    assert texts(f"{sentence}\n\nThe end came.") == [sentence, "The end came."]


@pytest.mark.parametrize(
    "text", ["**Lisbon**", "# Lisbon", "Lisbon", '{"answer": "Lisbon"}', "In 1998."]
)
def test_a_bare_answer_is_a_claim_in_any_dress(text):
    assert len(texts(text)) == 1


@pytest.mark.parametrize(
    ("text", "question", "plain", "marked"),
    [
        ("Ann won. She left.", None, "She left.", "Ann won. » She left."),
        (
            "In 1998.",
            "When was it built?",
            "When was it built? In 1998.",
            "When was it built? « » In 1998.",
        ),
        (
            "The mill was built in 1998.",
            "When?",
            "The mill was built in 1998.",
            "When? « » The mill was built in 1998.",
        ),
        (
            "The plan does not cover:\n- theft",
            None,
            "The plan does not cover: theft",
            "The plan does not cover: » theft",
        ),
        (
            "## Harbour Museum\n\nIt opens at nine.",
            None,
            "It opens at nine.",
            "Harbour Museum. » It opens at nine.",
        ),
        ("|room|price|\n|-|-|\n|**single**|$80|", None, *["room: single, price: $80"] * 2),
        ("## Pro\n- Fee: 5 euros", None, "Pro. Fee: 5 euros", "Pro. » Fee: 5 euros"),
        ("Exclusions:\n- Theft", None, "Exclusions: Theft", "Exclusions: » Theft"),
        (
            "Of course!",
            "May dogs come?",
            "May dogs come? Of course!",
            "May dogs come? « » Of course!",
        ),
        ("The tag is &lt;b&gt; now.", None, *["The tag is <b> now."] * 2),
        (
            "Pets stay free `a » b` dogs bark.",
            None,
            "Pets stay free a » b dogs bark.",
            'Pets stay free a " b dogs bark.',
        ),
    ],
)
def test_a_claim_is_read_in_its_context_and_not_rewritten(text, question, plain, marked):
    assert hypotheses(text, question)[-1] == plain
    assert hypotheses(text, question, reads_context=True)[-1] == marked


@pytest.mark.parametrize("reply", ["Of course you can!", "Sure, no problem!", "Absolutely!"])
def test_an_assent_is_the_answer_to_a_yes_or_no_question_alone(reply):
    text = f"{reply} Rain fell."
    assert hypotheses(text, "Hi. Can I return it?")[0] == f"Hi. Can I return it? {reply}"
    assert hypotheses("Sure! It rained all day long.", "Can you tell me more?") == [
        "It rained all day long."
    ]


def test_a_long_question_never_crowds_out_the_claim():
    (hypothesis,) = hypotheses("Dogs bark.", "why so " * 5000, reads_context=True, length=20)
    assert hypothesis.endswith("» Dogs bark.") and len(hypothesis.split()) <= 20


@given(MARKUP | st.lists(st.sampled_from(ANSWER.split(" ")), max_size=25).map(" ".join))
def test_every_visible_letter_and_digit_is_in_one_claim_or_skipped_part(text):
    claims, skipped = claims_of(read_text(text))
    spans = [(c.sentence.start, c.sentence.end) for c in claims]
    spans = sorted(spans + [(part["start"], part["end"]) for part in skipped])
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    assert edges == sorted(edges)
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        assert not re.search(r"[^\W_]", re.sub(r"</?\w+>|&amp;", "", text[start:end]))
