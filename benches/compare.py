#!/usr/bin/env python3
"""Measures jobaudit against its peers and its targets, and prints Markdown tables.

Needs Linux, Python 3.10 and about 3 GB in the work folder. A missed target is
shown in its table; only a command that fails makes the exit status 1.
"""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

sys.dont_write_bytecode = True

import peers
from backfill import backfill, monday, shift
from measure import Arguments, BenchmarkError, Command, Cost, race, run, run_piped

ROOT = Path(__file__).resolve().parent.parent
FORMATS = {"slurm": "Slurm", "pbs": "PBS", "gridengine": "Grid Engine", "lsf": "LSF"}
WEEK = "2026-W50"
MAIL = '[mail]\ntransport = "files"\ndomain = "example.org"\nfrom = "hpc@example.org"\n'
SUM_BY_OWNER = (
    "!/^#/ {wall[$4] += $14; cpu[$4] += $37} "
    "END {for (owner in wall) print owner, wall[owner], cpu[owner]}"
)
TWO_SUMS = ("`mawk`, two sums by owner", ("mawk", "-F:", SUM_BY_OWNER))
# A family's runs differ in how they went, so this gives about 7 jobs to a group.
REAL_FAMILY_SIZE = 11
SPLIT = "{n += NF} END {print n}"

Row = Sequence[str]


@dataclass(frozen=True)
class Bench:
    """The options, and the ways in which every part calls jobaudit."""

    binary: Path
    work: Path
    scale: float
    runs: int
    shield: str
    baseline: Path | None

    def scaled(self, count: int, least: int = 200) -> int:
        return max(least, round(count * self.scale))

    def generator(self, form: str, jobs: int, *options: str | int) -> Arguments:
        return [self.binary, "generate", "--format", form, "--jobs", jobs, *options]

    def log(self, form: str, jobs: int, *options: str | int, week: str = WEEK) -> Path:
        """Writes a log, and flushes it so that no write-back runs during timing."""
        path = self.work / f"{form}-{jobs}-{week}.log"
        run(Command(self.generator(form, jobs, "--week", week, *options), path))
        flush(path)
        return path

    def config(self, form: str, state: str = "state") -> Path:
        """The made-up cluster's settings, with state and mail in the work folder."""
        path = self.work / f"{form}-{state}.toml"
        run(Command([self.binary, "generate", "--format", form, "--settings"], path))
        path.write_text(f'state_dir = "{state}"\n{path.read_text()}\n{MAIL}')
        return path

    def audit(self, form: str, log: Path | str, *options: str) -> Arguments:
        return [self.binary, "audit", log, "--config", self.config(form), *options]

    def weekly(self, log: Path, config: Path, week: str = WEEK) -> Arguments:
        """The weekly run, as on the Monday after the week."""
        when = ["--week", week, "--now", f"{monday(shift(week, 1))}T06:00:00"]
        return [self.binary, "run", log, "--config", config, *when]

    def count_jobs(self, audit: Arguments, source: Command | None = None) -> int:
        report = self.work / "audit.json"
        command = Command([*audit, "--json"], report)
        if source:
            run_piped(source, command)
        else:
            run(command)
        # Dropping the rest keeps this script small, and its children's peaks true.
        users = json.loads(report.read_text(), object_hook=keep_job_counts)["users"]
        return sum(user["jobs"] for user in users)

    def verify(self, audit: Arguments, jobs: int, source: Command | None = None) -> None:
        counted = self.count_jobs(audit, source)
        if counted != jobs:
            raise BenchmarkError(f"the audit counted {counted:,} jobs of {jobs:,}")


def keep_job_counts(entry: dict[str, object]) -> dict[str, object]:
    return {key: entry[key] for key in ("users", "jobs") if key in entry}


def flush(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


def seconds(value: float) -> str:
    return f"{value:.3f} s" if abs(value) < 1 else f"{value:.2f} s"


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def print_table(header: Row, rows: Iterator[Row]) -> None:
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


@dataclass(frozen=True)
class Contest:
    """One log, and our audit of it."""

    bench: Bench
    log: Path
    title: str
    ours: Command

    @staticmethod
    def of(bench: Bench, form: str, jobs: int, *options: str) -> "Contest":
        """Writes the log and verifies our audit, which also warms the page cache."""
        log = bench.log(form, jobs, *options)
        audit = bench.audit(form, log)
        bench.verify(audit, jobs)
        title = f"{jobs:,} {FORMATS[form]} jobs, {log.stat().st_size / 1e6:,.0f} MB"
        return Contest(bench, log, title, Command(audit))

    def row(self, peer: str, ours: Cost, theirs: Cost, target: float | None) -> Row:
        ratio = theirs.wall_s / ours.wall_s
        return [
            self.title,
            peer,
            seconds(theirs.wall_s),
            seconds(ours.wall_s),
            f"{ratio:.1f}x faster" if ratio >= 1 else f"{1 / ratio:.1f}x slower",
            verdict(f"{target}x faster", ratio >= target) if target else "none",
        ]

    def best(self) -> Cost:
        return race([self.ours], self.bench.runs)[0]

    def without(self, peer: str) -> Row:
        absent = f"not installed: `{peers.INSTALL[peer]}`"
        return [self.title, peer, absent, seconds(self.best().wall_s), "", ""]

    def against(self, label: str, words: Sequence[str], target: float | None) -> Row:
        if not shutil.which(words[0]):
            return self.without(words[0])
        peer = Command([*words, self.log])
        ours, theirs = race([self.ours, peer], self.bench.runs)
        return self.row(label, ours, theirs, target)

    def against_qacct(self) -> Row:
        # Debian's qacct on PATH is a shell wrapper, which is not what is to be timed.
        program = shutil.which("/usr/lib/gridengine/qacct") or shutil.which("qacct")
        if not program:
            return self.without("qacct")
        folder = self.bench.work / "qacct"
        theirs = run(peers.qacct(program, self.log, folder))
        peers.check_qacct((folder / "output.txt").read_text())
        return self.row("`qacct -f FILE -o`", self.best(), theirs, None)

    def against_shield(self, jobs: int) -> Row:
        program = shutil.which(self.bench.shield)
        if not program:
            return self.without("job-defense-shield")
        folder = self.bench.work / "shield"
        theirs = run(peers.shield(program, self.log, folder))
        versions = peers.check_shield((folder / "output.txt").read_text(), jobs)
        label = f"job-defense-shield {versions} ({theirs.peak_mib:,.0f} MiB)"
        return self.row(label, self.best(), theirs, 100)


def peer_rows(bench: Bench) -> Iterator[Row]:
    contest = Contest.of(bench, "gridengine", bench.scaled(1_000_000))
    yield contest.against_qacct()
    yield contest.against(*TWO_SUMS, 4)
    yield contest.against("`wc -l`", ["wc", "-l"], None)
    contest.log.unlink()

    users = str(bench.scaled(2_000, least=10))
    shape = ("--users", users, "--family-size", str(REAL_FAMILY_SIZE))
    contest = Contest.of(bench, "gridengine", bench.scaled(1_000_000), *shape)
    contest = replace(contest, title=f"{contest.title}, small groups")
    yield contest.against(*TWO_SUMS, 2)
    contest.log.unlink()

    jobs = bench.scaled(200_000)
    contest = Contest.of(bench, "slurm", jobs, "--jobstats")
    yield contest.against_shield(jobs)
    contest.log.unlink()

    for form, target in (("pbs", 1.5), ("lsf", 3)):
        contest = Contest.of(bench, form, bench.scaled(1_000_000))
        yield contest.against("`mawk`, splitting lines", ["mawk", SPLIT], target)
        contest.log.unlink()


def one_week_rows(bench: Bench) -> Iterator[Row]:
    form, weeks, jobs = "gridengine", 156, bench.scaled(3_000_000)
    years = bench.log(form, jobs, "--weeks", weeks)
    in_week = bench.count_jobs(bench.audit(form, years, "--week", WEEK, "--read-all"))
    bench.verify(bench.audit(form, years, "--week", WEEK), in_week)
    logs = (years, bench.log(form, in_week))
    config = bench.config(form)
    commands = [Command([*bench.weekly(log, config), "--dry-run"]) for log in logs]
    among, alone = (cost.wall_s for cost in race(commands, bench.runs))
    title = f"{in_week:,} of {jobs:,} Grid Engine jobs"
    yield [title, seconds(among), seconds(alone), f"{among / alone:.2f}x", "near 1x"]


def baseline_rows(bench: Bench, baseline: Path) -> Iterator[Row]:
    users = str(bench.scaled(2_000, least=10))
    shapes = {
        "": (),
        ", small groups": ("--users", users, "--family-size", str(REAL_FAMILY_SIZE)),
    }
    for form in FORMATS:
        for label, shape in shapes.items():
            contest = Contest.of(bench, form, bench.scaled(1_000_000), *shape)
            earlier = Command(replace(bench, binary=baseline).audit(form, contest.log))
            ours, theirs = race([contest.ours, earlier], bench.runs)
            ratio = ours.cpu_s / theirs.cpu_s
            yield [
                contest.title + label,
                seconds(theirs.cpu_s),
                seconds(ours.cpu_s),
                f"{ratio:.2f}x",
                verdict("1.33x", ratio <= 4 / 3),
            ]
            contest.log.unlink()


def against_baseline(bench: Bench) -> None:
    if not bench.baseline:
        print("\nGive an earlier jobaudit with --baseline.")
        return
    header = ["`audit` of", "its CPU", "our CPU", "ratio", "at most"]
    print_table(header, baseline_rows(bench, bench.baseline))


def speed(bench: Bench) -> None:
    header = ["input", "against", "its time", "our time", "we are", "target"]
    print_table(header, peer_rows(bench))
    header = ["`run --dry-run`", "in a file of 3 years", "alone", "ratio", "target"]
    print_table(header, one_week_rows(bench))


def memory_rows(bench: Bench) -> Iterator[Row]:
    few = bench.scaled(1_000_000)
    options = ("--users", bench.scaled(10_000, least=50), "--unique-names")
    for form, weeks in [*((form, 1) for form in FORMATS), ("gridengine", 52)]:
        small_log, large_log = (
            Command(bench.generator(form, jobs, *options, "--weeks", weeks))
            for jobs in (few, 10 * few)
        )
        audit = bench.audit(form, "-")
        small = run_piped(small_log, Command(audit))
        large = run_piped(large_log, Command(audit))
        bench.verify(audit, few, small_log)
        growth = large.cpu_s / small.cpu_s
        yield [
            f"{10 * few:,} {FORMATS[form]} jobs",
            str(weeks),
            f"{large.peak_mib:.0f} MiB",
            verdict("256 MiB", large.peak_mib <= 256),
            seconds(large.cpu_s),
            seconds(small.cpu_s),
            f"{growth:.1f}x",
            verdict("11x", growth <= 11),
        ]


def report_rows(bench: Bench, users: int) -> Iterator[Row]:
    jobs = bench.scaled(1_000_000)
    log, config = bench.log("slurm", jobs, "--users", users), bench.config("slurm")
    config.write_text(f'report_dir = "report"\n{config.read_text()}')
    peak = run(Command(bench.weekly(log, config))).peak_mib
    yield [f"{jobs:,} Slurm jobs", f"{peak:.0f} MiB", verdict("256 MiB", peak <= 256)]


def memory(bench: Bench) -> None:
    users = bench.scaled(10_000, least=50)
    print(f"\n{users:,} users, every job named differently, piped in; one run each.")
    header = ["input", "weeks", "peak", "at most", "CPU", "a tenth", "ratio", "at most"]
    print_table(header, memory_rows(bench))
    print_table(["`run` with `report_dir`", "peak", "at most"], report_rows(bench, users))


def history_rows(bench: Bench, config: Path, database: Path, log: Path) -> Iterator[Row]:
    for query in (["contacts"], ["cases"], ["user", "user0001"]):
        now = f"{monday(shift(WEEK, 1))}T05:00:00"
        command = Command([bench.binary, *query, "--config", config, "--now", now])
        taken = race([command], bench.runs)[0].wall_s
        yield [f"`{' '.join(query)}`", seconds(taken), verdict("0.2 s", taken <= 0.2)]

    state = bench.work / "trial"

    def empty() -> None:
        if state.exists():
            shutil.rmtree(state)
        state.mkdir(mode=0o700)

    def restore() -> None:
        empty()
        flush(Path(shutil.copy(database, state)))

    weekly = bench.weekly(log, bench.config("slurm", state.name))
    commands = [Command(weekly, prepare=prepare) for prepare in (empty, restore)]
    fresh, aged = (cost.wall_s for cost in race(commands, bench.runs))
    added = aged - fresh
    yield ["`run`, empty database", seconds(fresh), ""]
    yield ["`run`, this database", seconds(aged), ""]
    yield ["what history adds", seconds(added), verdict("under 2 s", added < 2)]


def history(bench: Bench) -> None:
    jobs = bench.scaled(200_000, least=5_000)
    users = bench.scaled(5_000, least=50)
    config = bench.config("slurm")
    for age in (4, 3, 2, 1):
        week = shift(WEEK, -age)
        log = bench.log("slurm", jobs, "--users", users, week=week)
        run(Command(bench.weekly(log, config, week)))
        log.unlink()
    database = bench.work / "state" / "jobaudit.db"
    sizes = backfill(database, 260)
    contents = ", ".join(f"{count:,} {name}" for name, count in sizes.items())
    megabytes = database.stat().st_size / 1e6
    print(f"\n{contents}; {megabytes:,.0f} MB. A week has {jobs:,} Slurm jobs.")
    log = bench.log("slurm", jobs, "--users", users)
    bench.verify(bench.audit("slurm", log), jobs)
    rows = history_rows(bench, config, database, log)
    print_table(["command", "time", "target"], rows)


PARTS = {
    "speed": speed,
    "baseline": against_baseline,
    "memory": memory,
    "history": history,
}


def hardware() -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{model[1] if model else platform.machine()}, "
        f"{len(os.sched_getaffinity(0))} cores, {gib:.0f} GiB, "
        f"{platform.system()} {platform.release()}"
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("part", nargs="?", choices=[*PARTS, "all"], default="all")
    add("--binary", type=Path, help="the jobaudit to measure (default: build it)")
    add("--baseline", type=Path, help="an earlier jobaudit, to compare CPU time with")
    add("--scale", type=float, default=1.0, help="multiplies every size (default: 1)")
    add("--work", type=Path, default=ROOT / "target/bench", help="for temporary files")
    add("--runs", type=int, default=5, help="the best of so many counts (default: 5)")
    add("--jds", help="the job_defense_shield program (default: from PATH)")
    options = parser.parse_args()
    if options.runs < 1 or not 0 < options.scale < float("inf"):
        parser.error("--runs and --scale must be above 0")
    if options.jds and not shutil.which(options.jds):
        parser.error(f"--jds: {options.jds} is not a program")
    return options


def build() -> Path:
    target = ROOT / "target"
    command = ["cargo", "build", "--profile", "dist", "--target-dir", str(target)]
    subprocess.run(command, cwd=ROOT, check=True)
    return target / "dist" / "jobaudit"


def main() -> None:
    options = parse_arguments()
    binary = (options.binary or build()).resolve()
    version = subprocess.check_output([binary, "--version"], text=True).strip()
    print(f"{version} on {hardware()}.")
    print(f"Best wall time of {options.runs}, page cache warm; slow peers run once.")
    if options.scale != 1:
        print(f"Sizes are scaled by {options.scale:g}; the targets are for full size.")
    shield = options.jds or "job_defense_shield"
    options.work.mkdir(parents=True, exist_ok=True)
    for name in PARTS if options.part == "all" else [options.part]:
        print(f"\n## {name.capitalize()}", flush=True)
        with tempfile.TemporaryDirectory(prefix=name, dir=options.work) as folder:
            work = Path(folder).resolve()
            scale, runs = options.scale, options.runs
            PARTS[name](Bench(binary, work, scale, runs, shield, options.baseline))


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
