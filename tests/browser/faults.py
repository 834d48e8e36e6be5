"""What people see in a bad week, on a phone and on paper."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import Page

from documents import MONDAY, NOW, SETTINGS, WEEK_LATER, jobaudit, sacct_log
from looks import Check

PHONE_WIDTH = 390
# A relay that is not there: the program that should take the mail says to try later.
OUTAGE = 'transport = "sendmail"\nsendmail = "{folder}/sendmail"'
WEST = SETTINGS[SETTINGS.index("[[cluster]]") :].replace("tiger", "west").replace("sacct", "west")
REVIEW = '[followup]\nreview = "all"\n'
# For each table that is sorted, whether that column is in its box and clear of the first one.
SORTED_IN_SIGHT = """all => all.map(heading => {
  const own = heading.getBoundingClientRect();
  const box = heading.closest(".scroll").getBoundingClientRect();
  const first = heading.parentElement.cells[0].getBoundingClientRect();
  return own.right <= box.right + 1 && (heading.cellIndex === 0 || own.left >= first.right - 1);
})"""
# The cells with at most two words that take more than one line.
BROKEN_CELLS = """all => all.filter(cell => {
  const text = document.createRange();
  text.selectNodeContents(cell);
  return cell.textContent.split(" ").length < 3 && text.getClientRects().length > 1;
}).map(cell => cell.textContent)"""
# Notes how many rows there are once the page's own script has made ready to print.
COUNT_PRINTED_ROWS = """addEventListener("beforeprint", () => {
  window.printedRows = document.querySelectorAll("tbody tr").length;
})"""
PRINTED_HEADINGS = """all => all.map(heading => [
  getComputedStyle(heading.querySelector("button")).display,
  getComputedStyle(heading, "::before").content.replaceAll('"', "") === heading.textContent,
])"""


class Site:
    """A site whose runs write pages."""

    def __init__(self, binary: Path, folder: Path, page: Page, check: Check) -> None:
        self.binary, self.folder, self.page, self.check = binary, folder, page, check
        folder.mkdir()
        self.configure(SETTINGS)

    def configure(self, settings: str) -> None:
        (self.folder / "config.toml").write_text(f'report_dir = "report"\n{settings}')

    def log(self, users: list[str], cores: int = 32, week: int = 0, name: str = "sacct") -> None:
        day = MONDAY + timedelta(weeks=week)
        work = [(user, "physics", "solver", cores, day) for user in users]
        (self.folder / f"{name}.txt").write_text(sacct_log(work))

    def do(self, words: str, now: str = NOW, status: int = 0) -> None:
        jobaudit(self.binary, self.folder, "--now", now, *words.split(), status=status)

    def read(self, name: str, now: str = NOW) -> str:
        """Open a page as if it were `now`, and return its text."""
        self.page.clock.set_fixed_time(datetime.fromisoformat(now).replace(tzinfo=UTC))
        self.page.goto((self.folder / "report" / name).as_uri())
        return self.page.inner_text("main")


def stopped_timer(site: Site) -> None:
    site.log(["ana"], cores=1)
    site.do("run")
    text = site.read("index.html", WEEK_LATER)
    site.check("Nothing needs action" in text and "Out of date" not in text, "is in time", text)
    text = site.read("index.html", "2026-12-23T07:00:00")
    site.check("Nothing needs action" not in text and "Out of date" in text, "is overdue", text)


def held_mail(site: Site) -> None:
    site.configure(SETTINGS + REVIEW)
    site.log(["ana", "ben"])
    site.do("run")
    site.do("review drop 2 --reason benchmark")
    for user, status in (("ana", "held"), ("ben", "dropped")):
        text = site.read(f"users/page-{user}.html")
        site.check(f"not sent ({status})" in text, f"shows as {status}", text)
        site.check(site.page.locator("svg .mark").count() == 0, "has no mark on a chart", user)

    site.do("review approve 1")
    site.do("send")
    for name in ("index.html", "contacts.html", "users/page-ana.html"):
        text = site.read(name)
        site.check("sent" in text and "(held)" not in text, f"shows as sent in {name}", text)
    site.check(site.page.locator("svg .mark").count() > 0, "has its mark once sent", "")
    site.check("ana" in site.read("cases.html"), "has opened a case", "")


def unread_cluster(site: Site) -> None:
    site.configure(SETTINGS + WEST)
    site.log(["ana"])
    site.log(["ben"], name="west")
    site.do("run")
    site.log(["ana"], week=1)
    (site.folder / "west.txt").unlink()
    site.do("run", WEEK_LATER, status=1)

    text = site.read("cases.html")
    site.check("no records" in text and "quiet" not in text, "makes nobody quiet", text)
    for name in ("index.html", "users/page-ben.html", "accounts/page-physics.html"):
        text = site.read(name)
        site.check("missing for west" in text, f"is named in {name}", text)
        site.check(site.page.locator("svg .gap").first.is_visible(), f"is shaded in {name}", "")

    site.do("statement --account physics --html report/statement.html", WEEK_LATER)
    text = site.read("statement.html")
    site.check("2026-W51" in text and "too low" in text, "is named in a statement", text)


def light_week(site: Site) -> None:
    site.log(["ana"])
    site.do("run")
    log = sacct_log([("ana", "physics", "solver", 32, MONDAY + timedelta(weeks=1))])
    (site.folder / "sacct.txt").write_text("".join(log.splitlines(keepends=True)[:3]))
    site.do("run", WEEK_LATER)
    site.do("statement --account physics --html report/statement.html", WEEK_LATER)
    text = site.read("statement.html")
    site.check("--cpus-per-task=1" in text, "leaves the change in a statement", text)

    text = site.read("impact.html")
    site.check("no trial" in text and "holdout" not in text, "gives impact no setting", text)


def relay_outage(site: Site) -> None:
    (site.folder / "sendmail").write_text("#!/bin/sh\ncat >/dev/null\nexit 75\n")
    (site.folder / "sendmail").chmod(0o755)
    site.configure(SETTINGS.replace('transport = "files"', OUTAGE.format(folder=site.folder)))
    site.log([f"user{number}" for number in range(12)])
    site.do("run", status=1)
    site.read("index.html")
    lines = site.page.locator(".urgent p").all_inner_texts()
    site.check(len(lines) == 1 and "12 messages" in lines[0], "is one line", lines)


def escalation(site: Site) -> None:
    for week in range(7):
        site.log(["ana"], week=week)
        now = f"{MONDAY + timedelta(weeks=week + 1)}T07:00:00"
        site.do("run", now)
        if week == 4:
            text = site.read("index.html")
            site.check(
                "final reminder" in text and "Nothing needs" not in text, "is foretold", text
            )

    for name in ("index.html", "cases.html", "users/page-ana.html"):
        site.read(name)
        blocks = site.page.locator("pre").all_text_contents()
        limits = [found for text in blocks if (found := re.findall(r"MaxJobs=(-?\d+)", text))]
        site.check(limits == [["2"], ["-1"]], f"has its undoing apart in {name}", limits)


def long_statement(site: Site) -> None:
    members = 1100
    site.log([f"member{number}" for number in range(members)], cores=1)
    # Without report_dir, the run writes no page for each of them.
    (site.folder / "config.toml").write_text(SETTINGS)
    site.do("run --no-mail")
    (site.folder / "report").mkdir()
    site.do("statement --account physics --html report/statement.html")
    site.read("statement.html")

    site.page.evaluate(COUNT_PRINTED_ROWS)
    site.page.pdf(format="A4", path=site.folder / "statement.pdf")
    printed = site.page.evaluate("window.printedRows")
    site.check(printed > members, "prints every member", printed)

    site.page.emulate_media(media="print")
    headings = site.page.locator("th").evaluate_all(PRINTED_HEADINGS)
    site.page.emulate_media(media="null")
    good = all(heading == ["none", True] for heading in headings)
    site.check(good, "prints headings as text, which every sheet repeats", headings)


def own_page(site: Site) -> None:
    names = ["ant", "bee", "cow", "doe", "elk", "fox", "gnu"]
    work = [("ana", "physics", name, 8 + at, MONDAY) for at, name in enumerate(names)]
    log = sacct_log([*work, ("ben", "physics", "tidy", 1, MONDAY)])
    (site.folder / "report").mkdir()

    def page_of(user: str, records: str) -> str:
        (site.folder / "sacct.txt").write_text(records)
        site.do(f"me sacct.txt --user {user} --html report/me.html")
        return site.read("me.html")

    site.check("use what they ask for" in page_of("ben", log), "calls tidy jobs fine", "")
    text = page_of("ana", log)
    blocks = site.page.locator("pre").count()
    site.check(blocks == len(names), "has lines for every script, however small", blocks)
    site.check("use what they ask for" not in text, "does not call waste fine", text)

    site.page.set_viewport_size({"width": PHONE_WIDTH, "height": 780})
    for table in ("Your scripts", "Every job"):
        site.page.locator(f"section:has(h2:text-is('{table}')) a:text-is('ant')").first.click()
        target = site.page.locator(":target").inner_text()
        site.check(target.startswith('"ant"'), f"leads from {table} to the advice", target)

    damaged = log.replace("|COMPLETED|1", "|COMPLETED|x", 4)
    site.check("could not be read" in page_of("ana", damaged), "says what is missing", "")


def check_mail_tables(page: Page, path: Path, check: Check) -> None:
    page.set_viewport_size({"width": PHONE_WIDTH, "height": 780})
    page.goto(path.as_uri())
    broken = page.locator("div td").evaluate_all(BROKEN_CELLS)
    check(not broken, "breaks no name or number across lines on a phone", broken)


def check_sorted_columns(page: Page, path: Path, check: Check) -> None:
    page.set_viewport_size({"width": PHONE_WIDTH, "height": 780})
    page.goto(path.as_uri())
    in_sight = page.locator(".listing:not(.stacks) th[data-sorted]").evaluate_all(SORTED_IN_SIGHT)
    check(all(in_sight), "shows on a phone the columns that it is sorted by", in_sight)


STORIES: list[Callable[[Site], None]] = [
    stopped_timer,
    held_mail,
    unread_cluster,
    light_week,
    relay_outage,
    escalation,
    long_statement,
    own_page,
]
