import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def page(browser, url):
    with browser.new_page() as page:
        yield page


def submit(page, text):
    page.fill("#text", text)
    page.click("#extract")
    page.wait_for_selector("#extract:enabled")


def test_pasted_text_is_highlighted_listed_and_drawn(page, url):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.goto(url)
    text = '👩‍👩‍👧😀Zoë married 𠮷田.\n<img src="x"> <b>&amp;</b> 🇮🇹Ann married Tom'
    submit(page, text)
    assert page.text_content(".text") == text
    assert page.locator("mark").all_text_contents() == ["Zoë", "𠮷田", "Ann", "Tom"]
    assert page.locator("tr").nth(1).locator("td").all_text_contents() == [
        "Zoë PER",
        "spouse",
        "𠮷田 PER",
        "0.900",
    ]
    assert page.get_by_role("img", name="4 nodes, 2 edges").is_visible()
    playwright.expect(page.locator("#relations")).to_have_text("spouse, <i>other</i>")
    assert page.locator("img, b, i, [role=alert]").count() == 0
    assert sorted(requests) == [f"{url}/", f"{url}/relations", f"{url}/view"]
    assert not complaints


def test_warnings_and_refusals_reach_the_reader(page, url):
    page.goto(url)
    submit(page, "A crowded text")
    assert "weakest were left out" in page.get_by_role("alert").text_content()
    submit(page, "crash")
    assert "The model failed" in page.text_content("#notice")
    assert page.text_content("#result") == ""
