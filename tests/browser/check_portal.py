#!/usr/bin/env python3
"""Serves the Open OnDemand app with a real Passenger, and uses it in Chromium.

It needs what check_pages.py needs, and Debian's `passenger` and `ruby-rack`.
"""

import argparse
import getpass
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from check_pages import FLAGS, Tally
from documents import HOSTILE_JOB, SETTINGS, sacct_log
from looks import COLOURS, OVERFLOW, PHONE, contrast

APP = Path(__file__).resolve().parents[2] / "config" / "ondemand"
BASE = "/pun/sys/jobaudit"
LINES = "#SBATCH --ntasks=1\n#SBATCH --cpus-per-task=1\n#SBATCH --mem=4G\n"
# The portal's nginx mounts the app so, and Passenger alone cannot.
MOUNT = f"map('{BASE}') {{ run Array(Rack::Builder.parse_file('{APP}/config.ru')).first }}"
# Without these it listens on every address, downloads an nginx and reports home.
PASSENGER = """passenger start --engine builtin --address 127.0.0.1 --no-install-runtime
    --no-compile-runtime --disable-security-update-check --disable-anonymous-telemetry
    --spawn-method direct -e production --pid-file pid --log-file log"""
# It stands in for Slurm: it prints the log, unless a file tells it to hang or to fail.
SACCT = """#!/bin/sh
cd "$(dirname "$0")/.."
[ -e slow ] && { sleep 60 & echo $$ $! > hanging; wait; }
[ -e down ] && echo "sacct: error: Problem talking to the database" >&2 && exit 1
cat sacct.txt
"""


def monday(weeks_ago: int) -> date:
    return date.today() - timedelta(days=date.today().weekday(), weeks=weeks_ago)


def make_site(folder: Path) -> None:
    """Give whoever runs this an old job and a recent one, and somebody else a third."""
    me = getpass.getuser()
    work = [
        (me, "physics", HOSTILE_JOB, 32, monday(1)),
        (me, "physics", "old_solver", 32, monday(6)),
        ("bernadette", "physics", "secret_solver", 32, monday(1)),
    ]
    (folder / "sacct.txt").write_text(sacct_log(work))
    live = f'slurm_bin = "{folder}/bin"'
    (folder / "config.toml").write_text(SETTINGS.replace('files = ["sacct.txt"]', live))
    (folder / "bin").mkdir()
    (folder / "bin" / "sacct").write_text(SACCT)
    (folder / "bin" / "sacct").chmod(0o755)
    (folder / "config.ru").write_text(MOUNT)


@contextmanager
def passenger(binary: Path, folder: Path) -> Iterator[str]:
    """Yield the app's address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(folder),
        "PASSENGER_DOWNLOAD_NATIVE_SUPPORT_BINARY": "0",
        "PASSENGER_COMPILE_NATIVE_SUPPORT_BINARY": "0",
        "JOBAUDIT_COMMAND": str(binary),
        "JOBAUDIT_CONFIG": str(folder / "config.toml"),
        "JOBAUDIT_TIMEOUT": "8",
    }
    command = [*PASSENGER.split(), "--port", str(port)]
    if os.geteuid() == 0:
        command += ["--user", "root"]
    server = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    try:
        for _ in range(300):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}{BASE}"
    finally:
        server.terminate()
        server.wait()


def check_page(page: Page, url: str, tally: Tally) -> None:
    page.goto(f"{url}?user=bernadette")
    text = page.inner_text("body")
    tally.check(f"Jobs of {getpass.getuser()}" in text, "is the visitor's own page", text)
    tally.check("secret_solver" not in page.content(), "shows nobody else's jobs")
    tally.check(HOSTILE_JOB in text, "shows a job's name as text", text)
    tally.check(page.evaluate("window.pwned === undefined"), "runs no injected script")
    tally.check(page.evaluate(OVERFLOW) <= 0, "fits a phone", page.evaluate(OVERFLOW))

    page.get_by_role("button", name="Copy").first.click()
    page.get_by_role("button", name="Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    tally.check(copied == LINES, "copies the lines", copied)


def check_periods(page: Page, url: str, tally: Tally) -> None:
    def shown() -> list[bool]:
        page.wait_for_load_state()
        return [name in page.inner_text("body") for name in ("old_solver", HOSTILE_JOB)]

    for start in (url, f"{url}/"):
        page.goto(start)
        tally.check(shown() == [True, True], "starts with eight weeks", shown())
        page.get_by_role("link", name="4 weeks").click()
        page.wait_for_url(f"{start}?weeks=4")
        tally.check(shown() == [False, True], "goes to four weeks", shown())

    page.get_by_label("From").fill(monday(6).isoformat())
    page.get_by_label("to", exact=True).fill(monday(5).isoformat())
    page.get_by_role("button", name="Show", exact=True).click()
    page.wait_for_url("**/?from=*")
    tally.check(shown() == [True, False], "goes to chosen days", shown())


def check_error_page(page: Page, tally: Tally) -> None:
    width = page.evaluate("[innerWidth, document.documentElement.scrollWidth]")
    tally.check(width == [PHONE["width"]] * 2, "has an error page for a phone", width)
    page.emulate_media(color_scheme="dark")
    dark = page.locator("h1, p, a").evaluate_all(COLOURS)
    page.emulate_media(color_scheme="light")
    light = page.locator("h1, p, a").evaluate_all(COLOURS)
    good = dark != light and min(map(contrast, dark + light)) >= 4.5
    tally.check(good, "has an error page for light and dark", (dark, light))


def is_running(pid: str) -> bool:
    """Say whether a process is there, and is not just waiting to be reaped."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def check_refusals(page: Page, url: str, folder: Path, tally: Tally) -> None:
    def answers(address: str, status: int, words: str) -> None:
        reply = page.goto(address)
        seen = reply and (reply.status, reply.headers["content-type"].split(";")[0])
        text = page.inner_text("body")
        good = seen == (status, "text/html") and words in text
        tally.check(good, f"answers {status} for {address}", (seen, text))
        check_error_page(page, tally)

    for query in ("from=--user", "from=2026-02-30", "weeks=999", "from=2020-01-01&to=2026-01-01"):
        answers(f"{url}?{query}", 400, "choose a first and a last day")
    answers(f"{url}/config.ru", 404, "no such page")
    page.get_by_role("link", name="Show my jobs").click()
    page.wait_for_url(f"{url}/")
    tally.check("old_solver" in page.inner_text("body"), "leads on from an error")
    for trouble, status, words in (
        ("slow", 504, "slow to answer"),
        ("down", 503, "cannot be read"),
    ):
        (folder / trouble).touch()
        answers(url, status, words)
        (folder / trouble).unlink()
        page.get_by_role("link", name="Try again").click()
        page.get_by_role("link", name="4 weeks").wait_for()

    left = [pid for pid in (folder / "hanging").read_text().split() if is_running(pid)]
    tally.check(not left, "leaves no sacct running after a time-out", left)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, metavar="BINARY", help="the jobaudit to test")
    parser.add_argument("--screenshot", type=Path, metavar="PNG", help="save the page here")
    arguments = parser.parse_args()

    tally = Tally()
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        folder = Path(temporary)
        make_site(folder)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        clipboard = ["clipboard-read", "clipboard-write"]
        page = browser.new_page(viewport=PHONE, is_mobile=True, permissions=clipboard)
        with passenger(arguments.binary.resolve(), folder) as url:
            check_page(page, url, tally)
            if arguments.screenshot:
                page.screenshot(path=arguments.screenshot, full_page=True)
            check_periods(page, url, tally)
            check_refusals(page, url, folder, tally)
        browser.close()

    print(f"{tally.passed} passed, {tally.failed} failed")
    return 1 if tally.failed else 0


if __name__ == "__main__":
    sys.exit(main())
