import pytest

from tests.drawing.pages.browser import CHROMIUM, chromium, new_page
from tests.server.conftest import batcher, extractor, loading_url, url  # noqa: F401


# Playwright keeps an event loop running, which must not outlast these tests.
@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with new_page(browser) as page:
        yield page
