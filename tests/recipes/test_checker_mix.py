"""The claims in context that the checkers are trained on."""

from collections import Counter
from dataclasses import replace

from diin_data.reading.labels import NOT_ENTAILED
from diin_data.reading.pairs import Pair
from recipes.checker.sampling import SHARES, grounded, sample
from recipes.checker.writing import Written, written_answers


def test_an_edit_marks_its_wrong_side_and_leaves_the_rest():
    marked = "<<Hello!>> It opens at {{9||6}}. It costs {{€4||€40}}."
    written = Written("id", ("source",), "", marked)
    assert written.answer().text == "Hello! It opens at 9. It costs €4."
    wrong = written.answer({1})
    assert wrong.text == "Hello! It opens at 9. It costs €40." and not wrong.is_supported
    assert [wrong.text[start:end] for start, end in wrong.spans] == ["€40"]


def test_every_written_answer_has_sources_and_no_stray_mark():
    answers = [written.answer(range(0, written.edits, 2)) for written in written_answers()]
    assert len(answers) > 2000 and all(answer.sources for answer in answers)
    assert not [answer.id for answer in answers if "||" in answer.text.replace("|||", "")]


def test_a_sample_follows_the_shares_and_repeats_only_a_scarce_class():
    def part(name, true, false):
        labels = [0] * true + [NOT_ENTAILED] * false
        return [replace(Pair.of_text(name, str(n)), label=y) for n, y in enumerate(labels)]

    parts = {"written": part("written", 900, 900), "ragtruth": part("ragtruth", 900, 5)}
    chosen = sample(parts, 10 * sum(SHARES[name].pairs for name in parts), SHARES)
    counts = Counter((pair.premise.text, pair.label == 0) for pair in chosen)
    written = SHARES["written"]
    assert counts["written", False] == round(10 * written.pairs * written.false)
    assert counts["ragtruth", False] == 10
    assert len(chosen) - len(set(chosen)) == 5


def test_only_a_true_claim_that_its_evidence_hardly_mentions_is_dropped():
    def claim(text, label=0):
        return replace(Pair.of_text("The ferry leaves the harbour at noon.", text), label=label)

    addition = "Does the ferry leave the harbour at noon? « » Tickets are cheaper on weekdays."
    kept = [claim("The ferry leaves at noon."), claim("Yes."), claim(addition, NOT_ENTAILED)]
    assert grounded("written", [claim(addition), *kept]) == kept
