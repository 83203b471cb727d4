"""What counts as a claim, and what the model is asked about it."""

import pytest
from diin_data.text.cleaning import clean
from hypothesis import given
from hypothesis import strategies as st

from diin_tf.checking.claims import claims_of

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
    return [text[start:end] for start, end, _ in claims_of(text)]


def hypotheses(text):
    return [clean(hypothesis) for claim in claims_of(text) for hypothesis in claim.hypotheses]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_claim_is_a_sentence_an_item_or_a_row(line_end):
    assert texts(ANSWER.replace("\n", line_end)) == [
        "The pool opens at 9 a.m. [1].",
        "It is **not** heated.",
        "**Price:** a room costs $80",
        f"Guests park free. The garage has{line_end}   forty places.",
        "Pets are not allowed",
        "| Single | $80 |",
    ]


@pytest.mark.parametrize(
    "sentence",
    [
        "Thanks to the new law, prices fell.",
        "I hope this helps, but the fee is not refundable.",
        "Let me know if the fee of $50 is a problem.",
        "Yes, the pool is heated.",
        "No pets.",
        "Sorry, the museum is closed.",
        'The mayor asked "why?"',
        "Here is the only bridge in town.",
        "Please contact the front desk before noon.",
        "Feel free to bring your dog.",
        "The firm was founded in 1990 and has two aims:",
        "**Pets are allowed**",
        "Sources say that the mayor resigned.",
    ],
)
def test_what_only_looks_like_a_courtesy_or_a_title_is_checked(sentence):
    assert texts(f"{sentence}\n\nThe end came.") == [sentence, "The end came."]


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Marie Curie was born in Warsaw. She won two prizes.", "Marie Curie won two prizes."),
        ("The museum opens at nine. It is free. Its roof leaks.", "The museum's roof leaks."),
        ("In 1990, the bridge fell. In 1995, it reopened.", "In 1995, the bridge reopened."),
        ("Ann Lee, a vet, lives here. She's tall.", "Ann Lee's tall."),
        ("The firm hired Ann Lee. She is 40.", "Ann Lee is 40."),
        ("The red cars stopped. They're old.", "The red cars are old."),
        ("- **Acme Corp** makes pumps\n- It is Danish", "Acme Corp is Danish"),
        ("## Harbour Museum\n\nIt opens at nine.", "Harbour Museum opens at nine."),
        ("The match began. It was raining.", "It was raining."),
        ("The farm sells eggs. They are fresh.", "They are fresh."),
        ("The hotel offers:\n- a pool\n- Free parking", "The hotel offers: Free parking"),
        ("The hotel offers:\n- The pool is heated", "The pool is heated"),
        ("According to the provided documents, the pool is open.", "The pool is open."),
        ("|Room|Price|\n|-|-|\n|**Single**|$80|", "Room: Single, Price: $80."),
        ("The tag is new. It is &lt;b&gt; now.", "The tag is <b> now."),
    ],
)
def test_a_claim_is_judged_with_what_it_leans_on(text, last):
    assert hypotheses(text)[-1] == last


PIECES = [*ANSWER.split(" "), "\n", "\n- ", "It ", "They ", ": ", "é", "\u200b", "<li>", "|", "?"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map(" ".join))
def test_claims_lie_apart_and_in_order(text):
    end = 0
    for claim in claims_of(text):
        assert end <= claim.start < claim.end <= len(text) and all(claim.hypotheses)
        end = claim.end
