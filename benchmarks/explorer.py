"""Times the graph page in Chromium, and measures its diagrams. Needs Playwright and Linux.

python benchmarks/explorer.py [--triples N | --predictions FILE] [--views N]
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from graph_merge import RUN, generate
from playwright.sync_api import Browser, Page
from processes import run_measured

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.drawing.pages.browser import chromium, measure, new_page

OPENINGS = 3
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def seconds(page: Page, action: Callable[[], object]) -> float:
    """From the action until the browser has painted its result."""
    start = time.perf_counter()
    action()
    page.evaluate(PAINTED)
    return time.perf_counter() - start


def time_visit(browser: Browser, address: str) -> dict[str, float]:
    with new_page(browser) as page:
        return {
            "open": seconds(page, lambda: page.goto(address)),
            "search": seconds(page, lambda: page.fill("#search", "a")),
            "open the largest match": seconds(page, lambda: page.keyboard.press("Enter")),
            "filter": seconds(page, lambda: page.select_option("#relation", index=1)),
        }


def measure_views(page: Page, count: int) -> list[dict]:
    """The first parts of the overview and of the largest node, zoomed out in full."""
    views = []
    for opener in ("#overview", "#panel .row"):
        page.press(opener, "Enter")
        for _ in range(count):
            page.press("#zoom-out", "Enter")
            views.append(measure(page))
            if not page.is_enabled("#next"):
                break
            page.press("#next", "Enter")
    return views


def report(path: Path, view_count: int) -> None:
    with chromium() as browser:
        visits = [time_visit(browser, path.as_uri()) for _ in range(OPENINGS)]
        for step in visits[0]:
            times = [visit[step] for visit in visits]
            print(f"{step}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s")
        with new_page(browser) as page:
            page.goto(path.as_uri())
            print(f"{page.text_content('#size')}, Chromium {browser.version}")
            views = measure_views(page, view_count)
    totals = {key: sum(view[key] for view in views) for key in ("arrows", "behind", "overlapping")}
    print(
        f"{len(views)} views: {totals['behind']} of {totals['arrows']} arrows pass behind a box, "
        f"{totals['overlapping']} boxes overlap, "
        f"the smallest text is {min(view['smallest_font'] for view in views):.1f} px"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triples", type=int, default=67_500, help="how many to generate")
    parser.add_argument("--predictions", type=Path, help="records to use in their place")
    parser.add_argument("--views", type=int, default=10, help="how many of each kind to measure")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        predictions = arguments.predictions
        if predictions is None:
            predictions = Path(folder, "predictions.jsonl")
            generate(predictions, arguments.triples)
        path = Path(folder, "graph.html")
        wall, _ = run_measured(sys.executable, RUN, "graph", predictions, "--out", path)
        print(f"write: {wall:.1f} s, {path.stat().st_size / 1e6:.1f} MB")
        report(path, arguments.views)


if __name__ == "__main__":
    main()
