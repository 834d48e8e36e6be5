#!/usr/bin/env python3
"""Opens every page and mail that jobaudit writes in Chromium, and uses the tables.

It needs Python 3.11, the playwright package and `chromium` on PATH, and no network.
"""

import argparse
import email
import email.policy
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from playwright.sync_api import Error, Locator, Page, Route, ViewportSize, sync_playwright

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
DESKTOP: ViewportSize = {"width": 1280, "height": 800}
PHONE: ViewportSize = {"width": 390, "height": 844}

WEEK = "2026-W50"
MONDAY = int(datetime(2026, 12, 7, tzinfo=UTC).timestamp())
NOW = "2026-12-14T07:00:00"
WEEK_LATER = "2026-12-21T07:00:00"
HOSTILE_JOB = "<script>window.pwned=1</script>"
HOSTILE_ACCOUNT = "<img src=x onerror=window.pwned=1>"
WASTER = "mallory"
BYSTANDERS = ["bernadette", "cornelius"]
SMALL_JOBS = 12
LARGE_JOBS = 100_000
PAGE_ROWS = 200
PUNCTUATION = " _-,;:!?.'()[]@/"  # In collation order.

SETTINGS = """\
timezone = "UTC"
state_dir = "state"

[mail]
transport = "files"
from = "Research Computing <hpc@example.org>"
domain = "example.org"
admins = ["hpc-admins@example.org"]

[[cluster]]
name = "tiger"
format = "slurm"
files = ["sacct.txt"]
node = [{ names = "cpu[001-200]", cores = 64, memory = "256G" }]
"""

# What a reader sees in each cell, not the values that the page's script sorts by.
CELLS = "rows => rows.map(row => Array.from(row.cells, cell => cell.textContent))"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@dataclass
class Document:
    """A page or mail, and what is special about it."""

    name: str
    path: Path
    kind: str  # The first document of each kind gets a screenshot.
    shows: tuple[str, ...] = ()
    omits: tuple[str, ...] = ()
    table: str | None = None  # The selector of a table to sort and filter.
    rows: int | None = None  # How many rows that table has, if it draws a page at a time.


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


@contextmanager
def timed(what: str, shown: bool = True) -> Iterator[None]:
    start = time.perf_counter()
    yield
    if shown:
        print(f"{time.perf_counter() - start:6.2f} s  {what}")


def jobaudit(binary: Path, folder: Path, *arguments: str, status: int = 0) -> bytes:
    """Run the program in a folder, with that folder's settings."""
    command = [str(binary), "--config", "config.toml", *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if result.returncode != status:
        raise RuntimeError(f"{command} exited {result.returncode}: {result.stderr.decode()}")
    return result.stdout


def hostile_log() -> str:
    """Return sacct output in which one user keeps 1 of 32 cores busy, under hostile names."""
    lines = [
        "JobID|User|Account|Partition|State|Submit|Start|End|ElapsedRaw|TimelimitRaw"
        "|NNodes|NodeList|NTasks|AllocCPUS|AllocTRES|TotalCPU|MaxRSS|JobName"
    ]
    people = [(WASTER, HOSTILE_ACCOUNT, HOSTILE_JOB, 32)]
    people += [(user, "physics", f"solver_of_{user}", 1) for user in BYSTANDERS]
    for user, account, name, cores in people:
        for number in range(SMALL_JOBS):
            job = 1000 + len(lines)
            hours = 3 + number  # From one digit to two, so that sorting as text would show.
            start = MONDAY + 3600 * (1 + number)
            times = f"{start}|{start}|{start + 3600 * hours}|{3600 * hours}"
            held = f"{cores}|cpu={cores},mem=4G,node=1|{hours - 1:02}:55:00"
            lines += [
                f"{job}|{user}|{account}|cpu|COMPLETED|{times}|900|1|cpu001||{held}||{name}",
                f"{job}.batch||{account}||COMPLETED|{times}||1|cpu001|1|{held}|3000000K|batch",
            ]
    return "\n".join(lines) + "\n"


def written_by_run(folder: Path) -> list[Document]:
    """List a run's report, and the HTML part of each of its mails."""
    documents = []
    for path in sorted((folder / "report").rglob("*.html")):
        page = path.relative_to(folder / "report")
        kind = page.stem if len(page.parts) == 1 else page.parts[0].removesuffix("s")
        table = ".listing" if kind in ("cases", "users") and folder.name == "demo" else None
        documents.append(Document(f"{folder.name}/{page}", path, kind, table=table))
    for path in sorted((folder / "state" / "mail").glob("*.eml")):
        message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
        part = message.get_body(("html",))
        if part is None:
            raise RuntimeError(f"{path.name} has no HTML part")
        html = folder / f"{path.stem}.html"
        # The byte order mark does the work of the part's charset header.
        html.write_text(part.get_content(), encoding="utf-8-sig")
        kind = "mail-" + path.name.split("-")[2]
        documents.append(Document(f"{folder.name}/{path.name}", html, kind))
    return documents


def only(documents: list[Document], kind: str, word: str = "") -> Document:
    found = [each for each in documents if each.kind == kind and word in each.name]
    if len(found) != 1:
        raise RuntimeError(f"expected one {kind} {word}, and found {len(found)}")
    return found[0]


def own_page(binary: Path, folder: Path, user: str, rows: int) -> Document:
    with timed(f"me --html, {rows:,} jobs"):
        jobaudit(binary, folder, "me", "sacct.txt", "--user", user, "--html", "me.html")
    table = "section:has(h2:text-is('Every job')) .listing"
    return Document(f"{folder.name}/me.html", folder / "me.html", "me", table=table, rows=rows)


def make_demo(binary: Path, folder: Path) -> list[Document]:
    with timed("demo"):
        subprocess.run([binary, "demo", folder], stdout=subprocess.DEVNULL, check=True)
    documents = written_by_run(folder)
    # The user with the longest story comes first, and so gets the screenshots.
    documents.sort(key=lambda each: not each.name.endswith("page-ben.html"))
    for kind in ("index", "cases", "users", "contacts", "accounts", "impact"):
        only(documents, kind)
    only(documents, "mail-notice", "ana")
    return documents


def make_hostile(binary: Path, folder: Path) -> list[Document]:
    folder.mkdir()
    (folder / "config.toml").write_text(SETTINGS)
    (folder / "sacct.txt").write_text(hostile_log())
    jobaudit(binary, folder, "--now", NOW, "run", "--week", WEEK)
    jobaudit(binary, folder, "--now", NOW, "report", "--out", "report")
    own = own_page(binary, folder, WASTER, SMALL_JOBS)
    # A run that cannot read its log sends the one kind of mail that the demo lacks.
    (folder / "sacct.txt").unlink()
    jobaudit(binary, folder, "--now", WEEK_LATER, "run", status=1)
    documents = [*written_by_run(folder), own]
    only(documents, "mail-alert")
    only(documents, "accounts").shows = (HOSTILE_ACCOUNT,)
    only(documents, "account", "onerror").shows = (HOSTILE_ACCOUNT, WASTER)
    only(documents, "user", WASTER).shows = (HOSTILE_JOB,)
    for kind in ("me", "mail-notice"):
        only(documents, kind).shows = (HOSTILE_JOB,)
        only(documents, kind).omits = tuple(BYSTANDERS)
    return documents


def make_large(binary: Path, folder: Path) -> list[Document]:
    folder.mkdir()
    (folder / "config.toml").touch()
    (folder / "config.toml").write_bytes(jobaudit(binary, folder, "generate", "--settings"))
    log = jobaudit(binary, folder, "generate", "--users", "1", "--jobs", str(LARGE_JOBS))
    (folder / "sacct.txt").write_bytes(log)
    document = own_page(binary, folder, "user0000", LARGE_JOBS)
    document.kind = "me-large"
    print(f"{document.path.stat().st_size / 1e6:6.2f} MB {document.name}")
    return [document]


def figure(text: str) -> float:
    """Read a cell such as "4,432 core-hours". A dash is unknown, and sorts lowest."""
    match = re.search(r"\d[\d,]*(\.\d+)?", text)
    return float(match[0].replace(",", "")) if match else -1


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
        return [["-" if cell is None else cell for cell in row] for row in rows]

    def check_paging(self, listing: Locator, rows: int) -> None:
        drawn = len(self.cells(listing))
        self.check(drawn == min(rows, PAGE_ROWS), "draws one page of rows", drawn)
        count = listing.locator("output").inner_text()
        self.check(count == f"{rows:,} of {rows:,}", "counts every job", count)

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

    def photograph(self, document: Document, folder: Path) -> None:
        def save(suffix: str) -> None:
            self.page.screenshot(path=folder / f"{document.kind}{suffix}.png", full_page=True)

        self.page.set_viewport_size(DESKTOP)
        self.page.goto(document.path.as_uri())
        save("")
        if document.kind not in ("index", "user"):
            return
        self.page.emulate_media(color_scheme="dark")
        save("-dark")
        self.page.emulate_media(color_scheme="light")
        self.page.set_viewport_size(PHONE)
        save("-phone")
        self.page.set_viewport_size({"width": 794, "height": 1123})  # A4
        self.page.emulate_media(media="print")
        self.page.add_style_tag(content="html { filter: grayscale(1) }")
        save("-print")
        self.page.emulate_media(media="screen")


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
        for name, make in (("demo", make_demo), ("hostile", make_hostile), ("large", make_large)):
            try:
                documents += make(arguments.binary.resolve(), Path(temporary) / name)
            except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
                tally.check(False, f"making the {name} pages", error)

        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        inspector = Inspector(browser.new_page(color_scheme="light"), tally)
        photographed = set()
        with timed(f"inspect {len(documents)} pages and mails"):
            for document in documents:
                try:
                    inspector.inspect(document)
                    if arguments.screenshots and document.kind not in photographed:
                        photographed.add(document.kind)
                        inspector.photograph(document, arguments.screenshots)
                except Error as error:
                    tally.check(False, f"{document.name} can be used", error)
        browser.close()

    print(f"{tally.passed} passed, {tally.failed} failed")
    return 1 if tally.failed else 0


if __name__ == "__main__":
    sys.exit(main())
