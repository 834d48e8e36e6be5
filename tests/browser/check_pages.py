#!/usr/bin/env python3
"""Opens every page and mail that jobaudit writes in Chromium, and uses the tables.

It needs Python 3.11, the playwright package and `chromium` on PATH, and no network.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from playwright.sync_api import Error, Locator, Page, Route, sync_playwright

from documents import LARGE_JOBS, MAKERS, Document, timed
from faults import STORIES, Site, check_mail_tables, check_sorted_columns
from looks import DESKTOP, OVERFLOW, PHONE, check_looks

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]

PAGE_ROWS = 200
PUNCTUATION = " _-,;:!?.'()[]@/"  # In collation order.

# What a reader sees in each cell, not the values that the page's script sorts by.
CELLS = "rows => rows.map(row => Array.from(row.cells, cell => cell.textContent))"


class Tally:
    def __init__(self) -> None:
        self.passed = 0
        self.failed = 0

    def check(self, good: bool, claim: str, seen: object = "") -> None:
        if good:
            self.passed += 1
        else:
            self.failed += 1
            print(f"FAILED {claim}: {str(seen)[:300]}")


def figure(text: str) -> float:
    """Read a cell such as "4,432 core-hours". A dash is unknown, and sorts lowest."""
    match = re.search(r"\d[\d,]*(\.\d+)?", text)
    return float(match[0].replace(",", "")) if match else -1


def text_of(cell: dict[str, str] | str | None) -> str:
    """Return what a cell of a table's data shows."""
    if isinstance(cell, dict):
        return cell["text"]
    return "-" if cell is None else cell


def collation_key(text: str) -> list[tuple[int, int]]:
    """Order as Unicode does, whatever the case: punctuation, numbers by value, letters."""
    key = []
    for part in re.findall(r"\d+|.", text.lower()):
        if part in PUNCTUATION:
            key.append((0, PUNCTUATION.index(part)))
        else:
            key.append((1, int(part)) if part.isdigit() else (2, ord(part)))
    return key


def in_order(shown: list[str], everything: list[str], figures: bool, descending: bool) -> bool:
    """Say whether the cells shown are the start of the whole column, sorted."""
    key: Callable[[str], Any] = cache(figure) if figures else cache(collation_key)
    expected = sorted(everything, key=key, reverse=descending)[: len(shown)]
    return list(map(key, shown)) == list(map(key, expected))


class Inspector:
    """Shows documents in one tab, and notes all that they log or ask for."""

    def __init__(self, page: Page, tally: Tally) -> None:
        self.page = page
        self.tally = tally
        self.name = ""
        self.url = ""
        self.errors: list[str] = []
        self.requests: list[str] = []
        page.set_default_timeout(120_000)
        page.on("console", lambda line: self.note(line.text) if line.type == "error" else None)
        page.on("pageerror", lambda error: self.note(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))
        page.route(re.compile("^(?!file:|data:)"), self.refuse)

    def note(self, error: str) -> None:
        self.errors.append(error)

    @staticmethod
    def refuse(route: Route) -> None:
        route.abort()

    def check(self, good: bool, claim: str, seen: object = "") -> None:
        self.tally.check(good, f"{self.name} {claim}", seen)

    def inspect(self, document: Document) -> None:
        self.name, self.url = document.name, document.path.as_uri()
        self.errors.clear()
        self.requests.clear()
        large = document.rows == LARGE_JOBS
        self.page.set_viewport_size(PHONE)
        with timed(f"load {self.name}", large):
            self.page.goto(self.url)
        overflow = self.page.evaluate(OVERFLOW)
        self.check(overflow <= 0, "fits a phone", f"{overflow}px too wide")
        self.check_content(document)
        self.check_links()
        if document.table:
            self.page.set_viewport_size(DESKTOP)
            listing = self.page.locator(document.table).first
            if document.rows:
                self.check_paging(listing, document.rows)
            self.check_filter(listing, document)
            self.check_sorting(listing, document)
            if large:
                self.check_more(listing)
        strays = [url for url in self.requests if url != self.url and not url.startswith("data:")]
        self.check(not strays, "asks for nothing else", strays)
        self.check(not self.errors, "logs no error", self.errors)
        self.check(self.page.evaluate("window.pwned === undefined"), "runs no injected script")
        if document.table and document.kind == "cases":
            self.check_going_back(self.page.locator(document.table).first)

    def check_content(self, document: Document) -> None:
        text = self.page.inner_text("body")
        self.check(bool(text.strip()), "is not blank")
        for name in document.shows:
            self.check(name in text, f"shows {name} as text")
        for name in document.omits:
            self.check(name not in document.path.read_text("utf-8"), f"does not name {name}")

    def check_links(self) -> None:
        links: list[str] = self.page.evaluate("Array.from(document.links, link => link.href)")
        files = [unquote(urlsplit(link).path) for link in links if link.startswith("file:")]
        broken = [file for file in files if not Path(file).is_file()]
        self.check(not broken, "has no broken link", broken)

    @staticmethod
    def cells(listing: Locator) -> list[list[str]]:
        cells: list[list[str]] = listing.locator("tbody tr").evaluate_all(CELLS)
        return cells

    def every_row(self, listing: Locator, document: Document) -> list[list[str]]:
        """Return all of a table's rows, drawn or not."""
        if not document.rows:
            return self.cells(listing)
        source = self.page.locator(f"#{listing.get_attribute('data-source')}").text_content()
        rows = json.loads(source or "[]", parse_int=str, parse_float=str)
        return [list(map(text_of, row)) for row in rows]

    def check_paging(self, listing: Locator, rows: int) -> None:
        drawn = len(self.cells(listing))
        self.check(drawn == min(rows, PAGE_ROWS), "draws one page of rows", drawn)
        count = listing.locator("output").inner_text()
        self.check(count == f"{rows:,} of {rows:,}", "counts every row", count)

    def check_more(self, listing: Locator) -> None:
        listing.locator(".more").click()
        drawn = len(self.cells(listing))
        self.check(PAGE_ROWS < drawn <= 10 * PAGE_ROWS, "shows some more on request", drawn)

    def check_filter(self, listing: Locator, document: Document) -> None:
        before, rows = self.cells(listing), self.every_row(listing, document)
        box = listing.locator("input")
        # The last row of a long table is one that has not been drawn.
        word = rows[-1][0]
        expected = [row[0] for row in rows if word.lower() in " ".join(row).lower()]
        with timed(f"filter {self.name}", document.rows == LARGE_JOBS):
            box.fill(word.upper())
            shown = [row[0] for row in self.cells(listing)]
        good = shown == expected[:PAGE_ROWS] and len(expected) < len(rows)
        self.check(good, f"filters by {word}", shown)
        box.fill("no-row-says-this")
        self.check(not self.cells(listing), "filters down to nothing")
        box.fill("")
        self.check(self.cells(listing) == before, "restores its rows when the filter is cleared")

    def check_sorting(self, listing: Locator, document: Document) -> None:
        rows, drawn = self.every_row(listing, document), len(self.cells(listing))
        slowest = 0.0
        for column, heading in enumerate(listing.locator("th").all()):
            figures = "figure" in (heading.get_attribute("class") or "")
            title = heading.text_content()
            directions = set()
            for _ in range(2):
                start = time.perf_counter()
                heading.locator("button").click()
                shown = [row[column] for row in self.cells(listing)]
                slowest = max(slowest, time.perf_counter() - start)
                direction = heading.get_attribute("aria-sort")
                directions.add(direction)
                everything = [row[column] for row in rows]
                good = in_order(shown, everything, figures, direction == "descending")
                self.check(good and len(shown) == drawn, f"sorts {title} {direction}", shown)
            self.check(directions == {"ascending", "descending"}, f"sorts {title} both ways")
        if document.rows == LARGE_JOBS:
            print(f"{slowest:6.2f} s  slowest sort of {self.name}")

    def check_going_back(self, listing: Locator) -> None:
        listing.locator("input").fill("ben")
        listing.locator("th button").last.click()
        chosen = self.cells(listing)
        listing.locator("tbody a").first.click()
        self.page.go_back()
        self.check(self.cells(listing) == chosen, "keeps its filter and order on going back")


def play_stories(binary: Path, folder: Path, page: Page, tally: Tally) -> None:
    inspector = Inspector(page, tally)
    for story in STORIES:
        inspector.name = story.__name__.replace("_", " ")
        try:
            story(Site(binary, folder / story.__name__, page, inspector.check))
        except (Error, RuntimeError) as error:
            inspector.check(False, "can be played", error)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, metavar="BINARY", help="the jobaudit to test")
    parser.add_argument("--screenshots", type=Path, metavar="DIR", help="save PNGs here")
    arguments = parser.parse_args()
    chromium = shutil.which("chromium")
    if not chromium:
        parser.error("chromium is not on PATH")

    tally = Tally()
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        documents = []
        for name, make in MAKERS.items():
            try:
                documents += make(arguments.binary.resolve(), Path(temporary) / name)
            except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
                tally.check(False, f"making the {name} pages", error)

        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        page = browser.new_page(color_scheme="light")
        inspector = Inspector(page, tally)
        kinds_seen = set()
        with timed(f"inspect {len(documents)} pages and mails"):
            for document in documents:
                try:
                    inspector.inspect(document)
                    if document.kind not in kinds_seen:
                        kinds_seen.add(document.kind)
                        check_looks(page, document, inspector.check, arguments.screenshots)
                        check_sorted_columns(page, document.path, inspector.check)
                        if document.kind.startswith("mail-"):
                            check_mail_tables(page, document.path, inspector.check)
                except Error as error:
                    tally.check(False, f"{document.name} can be used", error)
        with timed("play the bad weeks"):
            play_stories(arguments.binary.resolve(), Path(temporary), browser.new_page(), tally)
        browser.close()

    print(f"{tally.passed} passed, {tally.failed} failed")
    return 1 if tally.failed else 0


if __name__ == "__main__":
    sys.exit(main())
