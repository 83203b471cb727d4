"""The pages of a text, of a log and of the server, in a real browser."""

from itertools import islice

import pytest
from playwright.sync_api import expect, sync_playwright

from diin_data.reading.answers import read_answers
from diin_tf import UserError
from diin_tf.checking.judging import check_cases
from tests.fake_models import overlap_model
from tests.helpers import diin, read_jsonl, write_jsonl
from tests.serving_helpers import held_model, serving

MARKUP = "`<img src=x onerror=alert(1)>`"
HOSTILE = "</script><!--<script>alert(1)</script> <img src=x onerror=alert(1)> \"'\x1b \u202e"
HOTEL = "# Rooms\n\nThe pool is heated.\n\n|Room|Price|\n|-|-|\n|Single|80|\n|Double|95|"
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_page() as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: errors.append(dialog.message) or dialog.dismiss())
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
        yield page
        assert not errors


@pytest.fixture
def report(monkeypatch, tmp_path):
    """Checks a log's rows with the command, and returns the address of their page."""
    monkeypatch.setattr("diin_tf.cli.checking.open_model", lambda *_: overlap_model())

    def address(rows, *words, status=0):
        log, html = write_jsonl(tmp_path / "log.jsonl", rows), tmp_path / "report.html"
        result = diin("check", "any", log, "--format=html", *words)
        assert result.status == status, result.err
        html.write_text(result.out, "utf-8")
        return html.as_uri()

    return address


def row(name, answer, **others):
    return {
        "id": name,
        "question": "What is it like?",
        "contexts": [HOTEL],
        "answer": answer,
    } | others


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def assert_fits_wide_and_narrow(page):
    first = page.locator(".claim").first
    for width, is_beside in ((1200, True), (320, False)):
        page.set_viewport_size({"width": width, "height": 800})
        claim, evidence = (first.locator(c).bounding_box() for c in (".text", ".evidence"))
        assert (evidence["x"] > claim["x"]) == is_beside
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_texts_page_shows_all_of_it_as_text(page, tmp_path):
    text = f"```\n{HOSTILE}\n```\n\nA double room has the price 95. The {MARKUP} is {'w' * 200}."
    result = overlap_model().check(
        text, {"hotel": HOTEL, HOSTILE: f"The {MARKUP} is red."}, HOSTILE
    )
    (tmp_path / "page.html").write_text(result.to_html(), "utf-8")
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator("script, img").count() == 0
    for selector in (".skipped", ".question", ".claim:last-child cite"):
        assert "<script>alert(1)</script>" in page.locator(selector).first.inner_text()
    assert page.locator(".claim .text").all_inner_texts() == [c["text"] for c in result.claims]
    deciding = page.locator(".claim figure").first
    assert deciding.locator("figcaption").inner_text() == "hotel, line 8 › Rooms"
    assert deciding.locator("th, td").all_inner_texts() == ["Room", "Price", "Double", "95"]
    assert_fits_wide_and_narrow(page)


def test_a_logs_page_has_the_worst_first_and_filters(page, report):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    rows = [row(f"good{n}", "The pool is heated.", day=f"2031-05-0{n % 2 + 1}") for n in range(25)]
    rows += [row("empty", ""), row("polite", "I hope this helps!")]
    rows.append(row(HOSTILE, "The pool is cold.", day=HOSTILE, question=HOSTILE + "w" * 200))
    page.goto(address := report(rows, "--by", "day", "--max-failing", 0.05, status=3))
    expect(page.locator("#shown")).to_have_text("Showing 20 of 28")
    assert "log.jsonl" in page.inner_text("h1") and "overlap" in page.inner_text("header")
    assert "The gate fails, since 2 of 28" in page.inner_text("#summary")
    assert page.locator(".trend circle").count() == 2 and page.is_hidden("#unfinished")
    headings = page.locator("#answers h2")
    assert headings.all_inner_texts()[:3] == ["✗ Contradicted", "! Not checked", "✓ Supported"]
    assert "<script>alert(1)</script>" in page.inner_text(".id") and not page.locator("img").count()
    for summary in page.locator(".groups summary, .terms summary").all():
        summary.click()
    assert_fits_wide_and_narrow(page)

    button(page, "Show more").click()
    expect(headings).to_have_count(28)
    page.get_by_label("No claims").check()
    expect(page.locator(".id")).to_have_text(["Row polite"])
    page.get_by_role("radio", name="All").check()
    page.get_by_label("Group").select_option("2031-05-02")
    page.get_by_label("Search").fill("GOOD2")
    expect(page.locator(".id")).to_have_text(["Row good21", "Row good23"])
    page.get_by_label("Search").fill("")
    page.get_by_label("Group").select_option(index=3)
    expect(headings).to_have_text(["✗ Contradicted"])
    button(page, "The whole sources").click()
    assert HOTEL in page.inner_text(".sources")
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [address]


def test_only_a_persons_marks_are_saved_and_they_are_read_back(page, report, tmp_path):
    odd = f"The pool 🌙🌙 is heated.\r\n\r\n```\n{HOSTILE}\n```\n\nThe pool is 𝒸old. It is heated."
    two = "The pool is cold. The pool is heated."
    rows = [
        row("whole", odd, contexts=["", HOTEL + HOSTILE]),
        row("all right", two, contexts=[{"source": "__proto__", "text": HOTEL}]),
        row("one wrong", two),
        row("one right", two),
        row("unmarked", two),
    ]
    page.goto(report(rows))
    page.get_by_label("Order").select_option("log")
    expect(page.locator(".id")).to_have_text([f"Row {given['id']}" for given in rows])
    expect(button(page, "Save labels")).to_be_disabled()
    whole, all_right, one_wrong, one_right, unmarked = page.locator("#answers section").all()
    button(whole.locator(".claim").nth(1), "Wrong").click()
    button(whole, "The rest are right").click()
    button(all_right, "All are right").click()
    button(one_wrong, "Wrong").last.click()  # the model supports it
    button(one_right, "Right").last.click()
    button(unmarked, "Wrong").first.dblclick()  # the second click takes the mark back

    page.reload()
    page.get_by_label("Labelled or not").select_option("begun")
    expect(page.locator(".id")).to_have_text(["Row one wrong", "Row one right"])
    with page.expect_download() as download:
        button(page, "Save labels").click()
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    start = odd.index("The pool is 𝒸old.")
    assert [(line["id"], line["label"], line.get("spans")) for line in read_jsonl(saved)] == [
        ("whole", "not_entailment", [[start, start + len("The pool is 𝒸old.")]]),
        ("all right", "entailment", []),
        ("one wrong", "not_entailment", None),
    ]
    labelled = list(read_answers(saved, labelled=True))
    assert [answer.is_supported for answer in labelled] == [False, True, False]
    for again, given in zip(labelled, read_answers(tmp_path / "log.jsonl"), strict=False):
        assert (again.text, again.question) == (given.text, given.question)
        assert again.sources == given.sources
    assert overlap_model().evaluate(saved)["answers"]["count"] == 3


def test_a_page_that_was_cut_short_says_so(page, report, tmp_path, monkeypatch):
    def failing(*arguments):
        yield from islice(check_cases(*arguments), 2)
        raise UserError("the disk has gone")

    monkeypatch.setattr("diin_tf.cli.checking.check_cases", failing)
    rows = [row(str(n), "The pool is heated.") for n in range(3)]
    page.goto(report(rows, "--fail-under", 0.5, status=2))
    expect(page.get_by_role("alert")).to_contain_text("cut short: the disk has gone")
    expect(page.locator("#shown")).to_have_text("Showing 2 of 2")
    assert "gate" not in page.inner_text("#summary")

    html = tmp_path / "report.html"  # as a killed command leaves it
    html.write_text(html.read_text("utf-8").partition("<header>")[0][:-50], "utf-8")
    page.reload()
    expect(page.get_by_text("This page is incomplete")).to_be_visible()


def test_without_scripts_a_logs_page_shows_its_summary_and_the_worst(browser, report):
    rows = [row(str(n), f"The pool is {'cold' if n == 24 else 'heated'}.") for n in range(25)]
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(report(rows))
        assert "1 of 25" in page.inner_text("#summary") and page.inner_text(".id") == "Row 24"
        assert "only the 20 worst" in page.inner_text("#shown") and page.is_hidden("#filters")


def test_checking_on_the_server_by_keyboard_wide_and_on_a_phone(page):
    requests, model = [], held_model()
    page.on("request", lambda request: requests.append(request.url))
    status, alert = page.get_by_role("status"), page.get_by_role("alert")
    with serving(model) as client:
        assert "default-src 'none'" in page.goto(client.url).headers["content-security-policy"]
        expect(page.locator("header")).to_contain_text("overlap")
        for key in ("Tab", "Tab", "Tab", "Control+Enter"):
            page.keyboard.press(key)
        expect(page.locator(".claim")).to_have_count(4)
        assert "Happy to help!" in page.inner_text(".skipped")
        first = page.locator(".claim.supported").first
        assert "Source 1, line 1\nThe crossing to Skarvey takes 50 minutes." in first.inner_text()
        assert_fits_wide_and_narrow(page)

        button(page, "Clear").press("Enter")
        page.keyboard.insert_text(sentence := f"Signs {MARKUP} hold fast.")
        page.keyboard.press("Control+Enter")
        expect(alert).to_contain_text("Enter a source or add a document")
        button(page, "Add a source").press("Enter")
        expect(alert).to_be_empty()
        page.keyboard.insert_text(sentence)
        page.keyboard.press("Control+Enter")
        expect(status).to_have_text("Working…")
        button(page, "Cancel").press("Enter")
        expect(status).to_have_text("Cancelled.")
        model.backend.go.set()
        page.keyboard.press("Enter")
        expect(status).to_contain_text("The text is supported")
        assert "Source 2, line 1" in page.inner_text("#result") and not page.locator("img").count()
        page.get_by_label("Threshold").fill("0,99")
        expect(status).to_contain_text("from before your changes")
        page.keyboard.press("Enter")
        expect(status).to_contain_text("The text is unsupported")

        page.get_by_label("Check a text").press("ArrowRight")
        button(page, "Judge").press("Enter")
        expect(page.locator("#result h2")).to_have_text("contradiction")
        expect(page.locator(".bar").last).to_have_css("background-color", "rgb(207, 63, 54)")
        widths = [bar.bounding_box()["width"] for bar in page.locator(".bar").all()]
        assert widths[2] > 20 * widths[0]
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert all(url.startswith((client.url, "data:")) for url in requests)
    page.keyboard.press("Enter")
    expect(alert).to_contain_text("cannot be reached")
    assert page.locator("#result *").count() == 0


def test_the_servers_page_takes_documents_and_loses_nothing(page):
    def upload(name, content):
        page.set_input_files("#upload", {"name": name, "mimeType": "text/plain", "buffer": content})

    text, sources = page.get_by_label("Text to check"), page.locator("[name=source]")
    with serving(held_model()) as client:
        page.goto(client.url)
        button(page, "Clear").click()
        text.fill("The pool is heated.")
        sources.fill("Rain fell.")
        upload(name := f"{MARKUP}.md", HOTEL.encode("utf-16"))
        for action in ("Clear", "Example", "Undo", "Undo", "Remove source 1", "Undo", "Check"):
            button(page, action).click()
        expect(page.locator(".claim.supported cite").first).to_have_text(name)
        expect(sources).to_have_value("Rain fell.")

        upload("scan.pdf", b"%PDF-1.4 and no more")
        button(page, "Check").click()
        expect(page.get_by_role("alert")).to_contain_text("scan.pdf")

        page.get_by_role("link", name="API schema").click()
        page.go_back()
        expect(text).to_have_value("The pool is heated.")
        expect(sources).to_have_value("Rain fell.")


def test_the_page_asks_for_a_key_that_a_restart_has_brought(page):
    with serving(held_model()) as client:
        page.goto(client.url)
        expect(page.get_by_label("API key")).to_be_hidden()
    with serving(held_model(), port=int(client.url.rpartition(":")[2]), key="sesame"):
        button(page, "Check").click()
        expect(page.get_by_label("API key")).to_be_focused()
        page.keyboard.insert_text("sesame")
        page.keyboard.press("Enter")
        expect(page.locator(".claim")).to_have_count(4)


def test_with_a_key_and_labels_of_ones_own(page):
    with serving(held_model(labels=(MARKUP, "other")), key="sesame") as client:
        page.goto(client.url)
        assert page.get_by_label("Check a text").count() == 0
        page.get_by_label("Hypothesis").fill("A dog")
        for key, message in (("", "Enter the API key"), ("wrong", "does not accept")):
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.get_by_role("alert")).to_contain_text(message)
        page.get_by_label("API key").fill("sesame")
        page.keyboard.press("Enter")
        expect(page.locator("#result h2")).to_have_text(MARKUP)
        expect(page.locator("header")).to_contain_text("overlap")
        assert "0.98" in page.inner_text("#result tr") and page.locator("img").count() == 0
