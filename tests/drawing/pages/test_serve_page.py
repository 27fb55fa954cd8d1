from playwright.sync_api import expect

from tests.drawing.pages.browser import (
    PHONE,
    brightness,
    drawn_facts,
    drawn_names,
    is_wider_than_window,
)
from triplekit.server.listening import serving

# For each word of an element: the left and right of its letters on each line that it is on.
WORD_PLACES = """root => {
  const places = [];
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    for (const word of texts.currentNode.data.matchAll(/\\p{L}+/gu)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      places.push([word[0], [...range.getClientRects()].map(box => [box.left, box.right])]);
    }
  }
  return places;
}"""
# The widest gap inside each mark. A mark holds a name and its tag, and can be drawn in pieces.
GAPS_IN_MARKS = """marks => marks.map(mark => {
  const pieces = [...mark.getClientRects()].sort((one, other) => one.left - other.left);
  return Math.max(0, ...pieces.slice(1).map((piece, index) => piece.left - pieces[index].right));
})"""


def start(page, text):
    page.fill("#text", text)
    page.keyboard.press("Control+Enter")


def submit(page, text):
    start(page, text)
    page.wait_for_selector("#cancel", state="hidden")


def test_pasted_text_is_highlighted_listed_and_drawn(page, url):
    requests = []
    complaints = []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(url)
    text = '👩‍👩‍👧😀Zoë married 𠮷田.\n\nsee <img src="x"> <b>&amp;</b> 🇮🇹Ann married Tom in Rome'
    submit(page, text)
    assert page.text_content(".text") == text
    assert page.locator(".text mark").all_text_contents() == ["Zoë", "𠮷田", "Ann", "Tom", "Rome"]
    first_row = page.locator("tr").nth(1).locator("td").all_text_contents()
    assert first_row == ["Zoë PER", "spouse", "𠮷田 PER", "0.900"]
    assert page.text_content(".unrelated") == "Entities in no triple: Rome LOC"
    assert drawn_facts(page) == ["Zoë, spouse, 𠮷田", "Ann, spouse, Tom"]

    page.get_by_label("Ann, spouse, Tom").click()
    assert page.text_content("blockquote") == text.splitlines()[-1]
    assert page.locator("blockquote mark").all_text_contents() == ["Ann", "Tom"]
    expect(page.locator("#model")).to_contain_text("spouse, <i>other</i>")
    assert page.locator("img, b, i, .warning:visible").count() == 0
    assert sorted(requests) == [f"{url}/", f"{url}/relations", f"{url}/view"]
    assert not complaints


def test_each_tag_is_beside_its_name_and_the_words_keep_their_order(page, url):
    page.goto(url)
    for text in (
        "דוד נשא את שרה in חיפה",
        "אמרו כי Tom נשא את Ann ואז דוד married שרה",
        "He said: أحمد تزوج ليلى in 1976 and left",
    ):
        submit(page, text)
        gaps = page.eval_on_selector_all(".text mark", GAPS_IN_MARKS)
        assert len(gaps) >= 3
        assert max(gaps) < 1
        marked = page.eval_on_selector(".text", WORD_PLACES)
        page.eval_on_selector(".text", "block => block.replaceChildren(block.textContent)")
        plain = page.eval_on_selector(".text", WORD_PLACES)
        assert left_to_right(marked) == left_to_right(plain)


def left_to_right(places):
    return [word for word, _ in sorted(places, key=lambda place: place[1])]


def test_a_broken_name_is_one_node_and_a_type_keeps_its_colour(page, url):
    page.goto(url)
    colours = set()
    for opening in ("", "Rain in Rome. "):
        submit(page, f"{opening}Ann\nLee married Tom. Bo married Ann Lee.")
        assert drawn_names(page) == ["Ann Lee", "Bo", "Tom"]
        for selector in (".node", "mark[data-types=PER]"):
            colours.add(brightness(page, selector, "backgroundColor"))
    assert len(colours) == 1
    assert brightness(page, "mark[data-types=LOC]", "backgroundColor") not in colours


def test_a_text_sent_while_the_model_loads_is_answered_and_the_notices_go(
    page, loading_url, batcher, extractor
):
    page.goto(loading_url)
    start(page, "Ann married Tom")
    expect(page.locator("#notice")).to_have_text("The model is still loading. Waiting…")
    expect(page.locator("#model")).to_contain_text("loading")
    batcher.start(extractor)
    page.wait_for_selector(".label")
    expect(page.locator("body")).not_to_contain_text("loading", use_inner_text=True)


def test_an_empty_box_a_refusal_and_an_incomplete_result_are_explained(page, url, extractor):
    page.goto(url)
    submit(page, " \n")
    assert page.text_content("#notice") == "Type or paste a text first."
    assert not extractor.batches
    submit(page, "A crowded text")
    assert "weakest were left out" in page.get_by_role("alert").text_content()
    assert page.text_content("#facts") == "No triples."
    submit(page, "Ann married Tom")
    assert not page.is_visible("#incomplete")
    for text, message in (("crash", "The model failed"), ("a" * 200_000, "raise --max-bytes")):
        submit(page, text)
        assert message in page.text_content("#notice")
        assert drawn_names(page) == ["Ann", "Tom"]


def test_every_edge_of_a_long_text_can_be_reached(page, url):
    page.goto(url)
    submit(page, " ".join(f"A{n} married B{n % 7}." for n in range(65)))
    seen = drawn_facts(page)
    while page.is_enabled("#next"):
        page.press("#next", "Enter")
        seen += drawn_facts(page)
    assert sorted(seen) == sorted(f"A{n}, spouse, B{n % 7}" for n in range(65))
    assert page.text_content("#showing") == "Edges 61–65 of 65"


def test_a_hanging_server_gets_a_time_limit_and_the_result_stays(page, url, extractor):
    page.clock.install()
    page.goto(url)
    submit(page, "Ann married Tom")
    extractor.gate.clear()
    start(page, "Bo married Cy")
    page.clock.fast_forward(30_000)
    expect(page.locator("#notice")).to_contain_text("no answer in 30 seconds")
    start(page, "Bo married Cy")
    page.press("#cancel", "Enter")
    assert page.text_content("#notice") == "Cancelled."
    assert drawn_names(page) == ["Ann", "Tom"]

    extractor.gate.set()
    page.keyboard.press("Enter")  # The focus has gone back to Extract.
    expect(page.locator(".node .name")).to_have_text(["Bo", "Cy"])
    assert page.text_content("#notice") == ""


def test_a_stopped_server_gets_a_message_and_the_result_stays(page, batcher, extractor):
    with serving(batcher, "127.0.0.1", 0) as server:
        batcher.start(extractor)
        page.goto(server.url)
        submit(page, "Ann married Tom")
    submit(page, "Bo married Cy")
    assert "Is it still running?" in page.text_content("#notice")
    page.route("**/view", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"))
    submit(page, "Bo married Cy")
    assert "status 502" in page.text_content("#notice")
    assert page.text_content(".text") == "Ann married Tom"
    assert drawn_names(page) == ["Ann", "Tom"]


def test_on_a_dark_phone_words_stay_whole_and_colours_are_dark(page, url):
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    page.goto(url)
    submit(page, "Wolfeschlegelsteinhausen married Featherstonehaugh Lee")
    assert all(len(lines) == 1 for _, lines in page.eval_on_selector("table", WORD_PLACES))
    assert not is_wider_than_window(page)
    for selector in ("body", "textarea", "td", "mark", ".node"):
        assert brightness(page, selector, "backgroundColor") < 70
        assert brightness(page, selector, "color") > 200
