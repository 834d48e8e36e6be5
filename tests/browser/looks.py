"""How a page looks: at each width, in light and dark, and on paper."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from playwright.sync_api import Page, ViewportSize

from documents import Document

DESKTOP: ViewportSize = {"width": 1280, "height": 800}
PHONE: ViewportSize = {"width": 360, "height": 780}

OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
HIDDEN_WIDTH = "all => Math.max(0, ...all.map(box => box.scrollWidth - box.clientWidth))"
# The colour of each kind of text, and of what is behind it.
COLOURS = """all => all.map(element => {
  let behind = element;
  const fill = () => getComputedStyle(behind).backgroundColor;
  while (behind.parentElement && fill() === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
  return [getComputedStyle(element).color, fill()];
})"""

Check = Callable[[bool, str, object], None]


def luminance(colour: str) -> float:
    """Return the relative luminance of a CSS colour, as WCAG 2 defines it."""
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def contrast(pair: list[str]) -> float:
    dark, light = sorted(map(luminance, pair))
    return (light + 0.05) / (dark + 0.05)


def each_look(page: Page) -> Iterator[str]:
    for width, size in (("phone", PHONE), ("desktop", DESKTOP)):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme="dark")
        yield f"{width}-dark"
        page.emulate_media(color_scheme="light")
        yield f"{width}-light"


def check_looks(page: Page, document: Document, check: Check, screenshots: Path | None) -> None:
    page.goto(document.path.as_uri())
    for look in each_look(page):
        overflow = page.evaluate(OVERFLOW)
        check(overflow <= 0, f"fits the screen ({look})", overflow)
        texts = page.locator("h1, h2, p, a, td, th, pre, dd, button, .badge")
        faintest = min(texts.evaluate_all(COLOURS), key=contrast)
        check(contrast(faintest) >= 4.5, f"can be read ({look})", faintest)
        if document.kind == "impact":
            hidden = page.locator(".scroll").evaluate_all(HIDDEN_WIDTH)
            check(hidden == 0, f"needs no scrolling sideways ({look})", hidden)
        if screenshots:
            page.screenshot(path=screenshots / f"{document.kind}-{look}.png", full_page=True)

    if document.kind.startswith("statement"):
        sheets = len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4")))
        check(sheets == 1, "prints on one sheet", sheets)
