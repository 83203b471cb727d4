"""The server's page, in a real browser."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.serving_helpers import held_model, serving

MARKUP = "`<img src=x onerror=alert(1)>`"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_page() as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
        yield page
        assert not errors


def test_checking_by_keyboard_wide_and_on_a_phone(page):
    requests, model = [], held_model()
    page.on("request", lambda request: requests.append(request.url))
    with serving(model) as client:
        assert "default-src 'none'" in page.goto(client.url).headers["content-security-policy"]
        expect(page.locator("header")).to_contain_text("overlap")
        for key in ("Tab", "Tab", "Tab", "Control+Enter"):
            page.keyboard.press(key)
        expect(page.locator(".claim")).to_have_count(4)
        first = page.locator(".claim.supported").first
        assert "Source 1\nThe crossing to Skarvey takes 50 minutes." in first.inner_text()
        for width, is_beside in ((1200, True), (320, False)):
            page.set_viewport_size({"width": width, "height": 800})
            claim, evidence = (first.locator(c).bounding_box() for c in (".text", ".evidence"))
            assert (evidence["x"] > claim["x"]) == is_beside
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

        page.get_by_role("button", name="Clear").press("Enter")
        page.keyboard.insert_text(sentence := f"Signs {MARKUP} hold fast.")
        page.keyboard.press("Control+Enter")
        expect(page.get_by_role("alert")).to_have_text("All the sources are empty.")
        page.get_by_role("button", name="Remove source 1").press("Enter")
        page.keyboard.press("Enter")  # the focus is on "Add a source"
        page.keyboard.insert_text(sentence)
        page.keyboard.press("Control+Enter")
        expect(page.get_by_role("status")).to_have_text("Working…")
        model.backend.go.set()
        expect(page.get_by_role("status")).to_contain_text("The text is supported")
        assert f"Source 2\n{sentence}" in page.inner_text("#result")
        assert page.locator("img").count() == 0 and page.inner_text("#error") == ""

        page.get_by_label("Check a text").press("ArrowRight")
        page.get_by_role("button", name="Judge").press("Enter")
        expect(page.locator("#result h2")).to_have_text("contradiction")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert all(url.startswith((client.url, "data:")) for url in requests)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    assert page.locator("#result *").count() == 0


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
