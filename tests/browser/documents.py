"""Has jobaudit write the pages and mails that are to be opened."""

import calendar
import email
import email.policy
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

WEEK = "2026-W50"
MONDAY = date(2026, 12, 7)
NOW = "2026-12-14T07:00:00"
WEEK_LATER = "2026-12-21T07:00:00"
HOSTILE_JOB = "<script>window.pwned=1</script>"
HOSTILE_ACCOUNT = "<img src=x onerror=window.pwned=1>"
WASTER = "malloryoftheschoolofcomputationalsciences"
BYSTANDERS = ["bernadette", "cornelius"]
SMALL_JOBS = 12
LARGE_JOBS = 100_000
# What the demo's own run does not write.
IN_THE_DEMO = {
    "mail-correction": "preview correction --html",
    "mail-stopped": "preview stopped --html",
    "mail-german": "preview final --language de --html",
    "mail-french": "preview warning --language fr --html",
    "me-demo": "me --user ben --html -",
}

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


@dataclass
class Document:
    """A page or mail, and what is special about it."""

    name: str
    path: Path
    kind: str  # The first document of each kind is seen in every look.
    shows: tuple[str, ...] = ()
    omits: tuple[str, ...] = ()
    table: str | None = None  # The selector of a table to sort and filter.
    rows: int | None = None  # How many rows that table has, if it draws a page at a time.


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


def sacct_log(work: list[tuple[str, str, str, int, date]]) -> str:
    """Return jobs that keep one core busy, for each user, account, name, cores and first day."""
    lines = [
        "JobID|User|Account|Partition|State|Submit|Start|End|ElapsedRaw|TimelimitRaw"
        "|NNodes|NodeList|NTasks|AllocCPUS|AllocTRES|TotalCPU|MaxRSS|JobName"
    ]
    for user, account, name, cores, day in work:
        midnight = calendar.timegm(day.timetuple())
        for number in range(SMALL_JOBS):
            job = 1000 + len(lines)
            hours = 3 + number  # From one digit to two, so that sorting as text would show.
            start = midnight + 3600 * (1 + number)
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
    documents = [each for each in written_by_run(folder) if "student" not in each.name]
    # The user with the longest story comes first, and so gets the screenshots.
    documents.sort(key=lambda each: not each.name.endswith("page-ben.html"))
    for kind in ("index", "cases", "users", "contacts", "accounts", "impact", "statement-physics"):
        only(documents, kind)
    only(documents, "mail-notice", "ana")

    for name, words in IN_THE_DEMO.items():
        path = folder / f"{name}.html"
        path.write_bytes(jobaudit(binary, folder, *words.split()))
        documents.append(Document(f"demo/{path.name}", path, name))
    return documents


def make_hostile(binary: Path, folder: Path) -> list[Document]:
    folder.mkdir()
    (folder / "config.toml").write_text(SETTINGS)
    work = [(WASTER, HOSTILE_ACCOUNT, HOSTILE_JOB, 32, MONDAY)]
    work += [(user, "physics", f"solver_of_{user}", 1, MONDAY) for user in BYSTANDERS]
    (folder / "sacct.txt").write_text(sacct_log(work))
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


def make_crowded(binary: Path, folder: Path) -> list[Document]:
    """Make a list of users that is too long to be written out."""
    folder.mkdir()
    (folder / "config.toml").write_text(SETTINGS)
    shape = ["--users", "1200", "--jobs", "24000", "--week", WEEK]
    (folder / "sacct.txt").write_bytes(jobaudit(binary, folder, "generate", *shape))
    jobaudit(binary, folder, "--now", NOW, "run", "--no-mail")
    jobaudit(binary, folder, "--now", NOW, "report", "--out", "report")
    rows = len(list((folder / "report" / "users").iterdir()))
    path = folder / "report" / "users.html"
    return [Document("crowded/users.html", path, "users-long", table=".listing", rows=rows)]


MAKERS = {"demo": make_demo, "hostile": make_hostile, "large": make_large, "crowded": make_crowded}
