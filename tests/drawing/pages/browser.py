"""Real Chromium, for the tests of both pages and for their benchmark."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_MEASURE = Path(__file__).with_name("measure.js").read_text(encoding="utf-8")


@contextmanager
def chromium():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)


@contextmanager
def new_page(browser):
    """A page on which an error in a script fails the test."""
    errors = []
    with browser.new_page(viewport=DESKTOP) as page:
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


def measure(page):
    """The counts of `arrows`, arrows `behind` a box and `overlapping` boxes; `smallest_font`."""
    return page.evaluate(_MEASURE)


def drawn_facts(page):
    return page.eval_on_selector_all(".label", "labels => labels.map(label => label.title)")


def drawn_names(page):
    return sorted(page.locator(".node .name").all_text_contents())


def is_wider_than_window(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def brightness(page, selector, property):
    """From 0 to 255."""
    colour = page.eval_on_selector(selector, f"each => getComputedStyle(each).{property}")
    return sum(map(int, colour.removeprefix("rgb(").removesuffix(")").split(","))) / 3
