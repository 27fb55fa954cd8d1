import json
import random
import re

import pytest
from playwright.sync_api import expect

from tests.drawing.pages.browser import (
    PHONE,
    brightness,
    drawn_facts,
    drawn_names,
    is_wider_than_window,
    measure,
)
from triplekit import Entity, Record, Triple
from triplekit.cli.main import main

TYPES = {"Tidewell Foods": "ORG", "TIDEWELL FOODS": "ORG", "Porto": "LOC", "Portugal": "LOC"}


def record(subject, relation, object, score=0.9, id="a.txt"):
    text = f"so 😀 {subject} and {object} met."
    start = len(subject) + 7
    first = Entity(subject, 2, 2 + len(subject), TYPES.get(subject, "PER"))
    second = Entity(object, start, start + len(object), TYPES.get(object, "PER"))
    return Record(text, (Triple(first, relation, second, score),), id, pages=(0, 1))


def write(folder, records, *flags):
    """Runs `triplekit graph`, and returns the page's address."""
    folder.mkdir(exist_ok=True)
    lines = "".join(json.dumps(each.to_json()) + "\n" for each in records)
    (folder / "p.jsonl").write_text(lines)
    assert main(["graph", str(folder / "p.jsonl"), "--out", str(folder / "g.html"), *flags]) == 0
    return (folder / "g.html").as_uri()


@pytest.fixture(scope="module")
def firm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firm")
    (folder / "aliases.csv").write_text("alias,name\nThe Cannery,Tidewell Foods\n")
    records = [
        record("Zoë Vance", "founded", "Tidewell Foods", 0.9, "history.pdf"),
        record("Zoë Vance", "founded", "TIDEWELL FOODS", 0.7, "news.pdf"),
        record("Owen Pike", "employer", "Tidewell Foods", 0.6),
        record("Tidewell Foods", "headquarters", "Porto"),
        record("Porto", "located_in", "Portugal", None),
    ]
    cannery = Entity("The Cannery", type="ORG")
    records.append(Record("", (Triple(cannery, "headquarters", Entity("Porto", type="LOC")),)))
    return write(folder, records, "--aliases", str(folder / "aliases.csv"))


@pytest.fixture(scope="module")
def tangle(tmp_path_factory):
    """5,000 edges with hubs, circles, loops, parallel edges and names of every length."""
    chance = random.Random(0)
    names = [f"N{n}" + "x" * chance.randrange(12) * (n % 5) + f" K{n}" for n in range(1500)]
    relations = ["r", "spouse", "/people/person/place_of_birth"]
    facts = set()
    while len(facts) < 5000:
        subject, object = (names[int(len(names) ** chance.random()) - 1] for _ in range(2))
        facts.add((subject, chance.choice(relations), object))
    records = [record(*fact, id=n) for n, fact in enumerate(sorted(facts))]
    return write(tmp_path_factory.mktemp("tangle"), records)


def test_search_a_node_and_an_edge_with_the_keyboard_alone(page, firm):
    page.goto(firm)
    page.keyboard.press("Tab")
    page.keyboard.type("port")
    assert page.locator("#matches li > :first-child").all_text_contents() == ["Porto", "Portugal"]
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert drawn_facts(page) == ["Porto, located_in, Portugal"]

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert drawn_names(page) == ["Porto", "Portugal", "Tidewell Foods"]
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#panel")).to_be_focused()
    assert page.locator("blockquote").all_text_contents() == [
        "so 😀 Tidewell Foods and Porto met.",
        "The record's text does not show this triple.",
    ]
    page.keyboard.press("Escape")
    expect(page.get_by_label("Tidewell Foods, headquarters, Porto")).to_be_focused()
    page.press("#back", "Enter")
    assert drawn_names(page) == ["Porto", "Portugal"]


def test_an_alias_finds_its_node_and_an_edge_shows_its_sentences(page, firm):
    page.goto(firm)
    assert page.text_content("#size") == "5 nodes · 4 edges"
    page.fill("#search", "zoe")
    assert page.text_content("#match-count") == "1 node found"
    page.fill("#search", "cannery")
    page.get_by_role("option", name="also called The Cannery").click()
    assert drawn_names(page) == ["Owen Pike", "Porto", "Tidewell Foods", "Zoë Vance"]
    assert "The Cannery" in page.locator("#aliases li").all_text_contents()

    page.get_by_label("Zoë Vance, founded, Tidewell Foods").click()
    assert page.locator("mark.subject").all_text_contents() == ["Zoë Vance"] * 2
    assert page.locator("mark.object").all_text_contents() == ["Tidewell Foods", "TIDEWELL FOODS"]
    assert page.locator(".source").all_text_contents() == [
        "history.pdf · page 2 · score 0.900",
        "news.pdf · page 2 · score 0.700",
    ]
    page.click(".node[title='Owen Pike']")
    assert drawn_facts(page) == ["Owen Pike, employer, Tidewell Foods"]


def test_filters_hide_edges_and_say_how_many(page, firm):
    page.goto(firm)
    page.fill("#score", "0.9")
    assert drawn_names(page) == ["Porto", "Portugal", "Tidewell Foods", "Zoë Vance"]
    page.get_by_label("LOC", exact=True).uncheck()
    assert drawn_facts(page) == ["Zoë Vance, founded, Tidewell Foods"]
    page.select_option("#relation", index=1)
    assert page.text_content("#showing") == "0 edges (filters hide 4)"
    page.click("#clear")
    page.select_option("#relation", index=1)
    assert drawn_facts(page) == ["Owen Pike, employer, Tidewell Foods"]


def test_a_large_graph_is_shown_in_parts_with_clear_arrows_and_readable_text(page, tangle):
    page.goto(tangle)
    assert page.text_content("#showing") == "Edges 1–20 of 5,000"
    views = [measure(page)]
    page.press("#panel .row", "Enter")
    views.append(measure(page))
    page.set_viewport_size(PHONE)
    page.press("#next", "Enter")
    for _ in range(5):
        page.press("#viewport", "-")
    views.append(measure(page))
    for view in views:
        assert (view["arrows"], view["behind"], view["overlapping"]) == (20, 0, 0)
        assert view["smallest_font"] > 10
    assert not is_wider_than_window(page)


def test_the_diagram_pans_and_zooms(page, firm):
    page.goto(firm)
    node = page.locator(".node[title='Porto']")
    fitted = node.bounding_box()
    for _ in range(3):
        page.press("#viewport", "+")
    node.hover()
    before = node.bounding_box()
    assert before["width"] == pytest.approx(fitted["width"] * 1.25**3, abs=1)

    page.mouse.down()
    page.mouse.move(before["x"] + before["width"] / 2 + 60, before["y"], steps=2)
    page.mouse.up()
    assert node.bounding_box()["x"] == pytest.approx(before["x"] + 60, abs=2)
    assert page.text_content("#showing") == "4 edges"  # The drag opened no node.
    page.click("#fit")
    assert node.bounding_box() == fitted

    page.emulate_media(color_scheme="dark")
    assert brightness(page, "#explorer", "backgroundColor") < 70


def test_markup_stays_text_and_the_page_needs_nothing_from_outside(page, tmp_path):
    name = '</script><!--<script><img src="x">$script &amp;\x01'
    text = f"{name} and Bo"
    triple = Triple(
        Entity(name, 0, len(name), "<b>"), "<u>", Entity("Bo", len(name) + 5, len(text))
    )
    address = write(tmp_path, [Record(text, (triple,), "<i>")], "--relation", "<u>")
    heard = []
    page.on("request", lambda request: heard.append(request.url))
    page.on("console", lambda message: heard.append(message.text))
    page.goto(address)
    shown = name.replace("\x01", "␁")
    assert drawn_facts(page) == [f"{shown}, <u>, Bo"]
    assert re.match("Filtered by .*<u>", page.text_content("#notes"))
    page.click(".label")
    page.fill("#search", "<img")
    assert page.text_content("#matches bdi") == shown
    assert page.text_content("mark.subject") == shown
    assert page.text_content(".source") == "<i>"
    assert page.locator("img, b, i, u").count() == 0
    assert heard == [address]


def test_past_its_limits_the_page_holds_the_strongest_and_says_so(
    page, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr("triplekit.graph.page.MAX_EDGES", 2)
    monkeypatch.setattr("triplekit.graph.page.MAX_EVIDENCE", 4)
    records = [record("Ann", "knows", "Bo", n / 10, id=n) for n in range(1, 7)]
    records += [record("Cy", "knows", "Di", 0.5), record("Ed", "knows", "Flo", 0.8)]
    page.goto(write(tmp_path, records))
    assert drawn_names(page) == ["Ann", "Bo", "Ed", "Flo"]
    limit = "The graph has 3 edges, and a page holds the 2 with the most evidence."
    assert limit in page.text_content("#notes")
    assert limit in caplog.text
    page.get_by_label("Ann, knows, Bo").click()
    assert page.text_content("#panel h3") == "The best 3 of 6 sentences"
    sources = page.locator(".source").all_text_contents()
    assert [source[-5:] for source in sources] == ["0.600", "0.500", "0.400"]


def test_an_empty_graph_opens(page, tmp_path):
    page.goto(write(tmp_path, [Record("Nothing here.")]))
    assert page.text_content("#showing") == "0 edges"
