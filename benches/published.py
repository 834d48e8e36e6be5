#!/usr/bin/env python3
"""Measures `publish`, the hint and `me` at a site with a million jobs, and prints a Markdown table.

Needs root. It gives the log's users accounts in a mount namespace of its own, so that all of them
are published, and asks as the one with the most to read.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

sys.dont_write_bytecode = True

from backfill import monday, shift
from compare import REAL_FAMILY_SIZE, WEEK, Bench, Row, print_table, verdict
from measure import Arguments, BenchmarkError, Command, mean_cpu, race, run

FIRST_UID = 70_000
USERS = 2_000
BRIEF_RUNS = 200
SUNDAY = monday(shift(WEEK, 1)) - timedelta(days=1)
NOW = ("--now", f"{monday(shift(WEEK, 1))}T07:00:00")


def make_accounts(work: Path) -> None:
    entry = "user{0:04}:x:{1}:{1}::/nonexistent:/usr/sbin/nologin\n"
    added = (entry.format(number, FIRST_UID + number) for number in range(USERS + 1))
    passwd = work / "passwd"
    passwd.write_text(Path("/etc/passwd").read_text() + "".join(added))
    subprocess.run(["mount", "--bind", passwd, "/etc/passwd"], check=True)


def ratio_row(what: str, ours: float, against: str, theirs: float, most: float) -> Row:
    ratio = ours / theirs
    times = [f"{1000 * time:,.1f} ms" for time in (ours, theirs)]
    return [what, times[0], against, times[1], f"{ratio:.2f}x", verdict(f"{most}x", ratio <= most)]


def submission(bench: Bench, config: Path) -> tuple[int, Path]:
    """The user with the most answers among those who have a hint, and a submission that gets it."""
    files = (bench.work / "published").glob("*.own/answers")
    path, shown = bench.work / "options.json", bench.work / "shown"
    for answers in sorted(files, key=lambda file: -file.stat().st_size):
        uid = FIRST_UID + int(answers.parent.stem.removeprefix("user"))
        run(Command([bench.binary, "me", "--json", "--config", config, *NOW], shown, user=uid))
        for script in json.loads(shown.read_text())["families"]:
            options = {"ntasks": str(script["cores"]), "argv": [script["family"]]}
            path.write_text(json.dumps(options))
            run(hint_command(bench, config, uid, path))
            if "jobaudit fix" in (bench.work / "hint").read_text():
                return uid, path
    raise BenchmarkError("nobody has a hint")


def hint_command(bench: Bench, config: Path, uid: int, options: Path) -> Command:
    words: Arguments = [bench.binary, "hook", "submit", "--config", config, *NOW]
    always = {"JOBAUDIT_HINTS": "always"}
    return Command(words, bench.work / "hint", always, input=options, user=uid)


def rows(bench: Bench) -> Iterator[Row]:
    work, binary = bench.work, bench.binary
    shape = ("--users", USERS, "--family-size", REAL_FAMILY_SIZE)
    log = bench.log("slurm", bench.scaled(1_000_000), *shape)
    log.chmod(0o600)
    plain = bench.config("slurm")
    plain.write_text(plain.read_text().replace("[[cluster]]", f'[[cluster]]\nfiles = ["{log}"]'))
    config = work / "publishing.toml"
    config.write_text(f'publish_dir = "published"\n{plain.read_text()}')

    reporting = work / "reporting.toml"
    reporting.write_text(f'report_dir = "state/report"\n{plain.read_text()}')

    def weekly(settings: Path) -> Command:
        words: Arguments = [binary, "run", "--config", settings, *NOW]
        return Command(words, prepare=lambda: shutil.rmtree(work / "state", ignore_errors=True))

    def publish_the_day_before() -> None:
        shutil.rmtree(work / "published", ignore_errors=True)
        run(Command([binary, "publish", "--config", config, "--now", f"{SUNDAY}T07:00:00"]))

    again: Arguments = [binary, "publish", "--config", config, *NOW]
    publish = Command(again, work / "said", prepare=publish_the_day_before)
    bare, with_pages, publishing = race([weekly(plain), weekly(reporting), publish], bench.runs)
    said = (work / "said").read_text().strip()
    label = f"`publish` ({publishing.peak_mib:.0f} MiB). {said}"
    yield ratio_row(label, publishing.cpu_s, "`run`, with its report", with_pages.cpu_s, 1.5)
    yield ratio_row("The same", publishing.cpu_s, "`run`, with no report", bare.cpu_s, 1.5)

    uid, options = submission(bench, config)
    hint = hint_command(bench, config, uid, options)
    me = Command([binary, "me", "--config", config, *NOW], work / "me", user=uid)
    for command, words in ((hint, "jobaudit fix"), (me, "As of")):
        run(command)
        if not command.output or words not in command.output.read_text():
            raise BenchmarkError(f"{command.words()} did not say `{words}`")
    version = Command([binary, "--version"], user=uid)
    least, hinting, asking = mean_cpu([version, hint, me], BRIEF_RUNS)
    yield ratio_row("`hook submit`", hinting, "`--version`", least, 3)
    yield ratio_row("`me`, with the log closed", asking, "`--version`", least, 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the jobs")
    parser.add_argument("--runs", type=int, default=3, help="the best of so many counts")
    options = parser.parse_args()
    if os.readlink("/proc/self/ns/mnt") == os.readlink(f"/proc/{os.getppid()}/ns/mnt"):
        os.execvp("unshare", ["unshare", "--mount", sys.executable, *sys.argv])

    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        work = Path(folder)
        work.chmod(0o755)
        make_accounts(work)
        binary = Path(shutil.copy(options.binary, work / "jobaudit"))
        bench = Bench(binary, work, options.scale, options.runs, "", None)
        print_table(["command", "its CPU", "against", "its CPU", "ratio", "at most"], rows(bench))


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
