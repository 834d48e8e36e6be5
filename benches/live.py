#!/usr/bin/env python3
"""Measures `job ID` against `reportseff ID`, on a real Slurm whose database holds a million jobs.

Needs root, and `pip install reportseff`. It starts tests/labs/slurm-lab, runs one job there, and
fills the database with copies of it over eight weeks. The user who asks has one in 2,000 of them.
"""

import argparse
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

sys.dont_write_bytecode = True

from compare import ROOT, Row, print_table, seconds
from measure import BenchmarkError, Command, race, run

JOBS = 1_000_000
USERS = 2_000
SPAN = 8 * 7 * 86_400
CLIENTS = ("sacct", "sacctmgr", "scontrol", "sinfo", "squeue", "sstat")
SETTINGS = """state_dir = "state"\npublish_dir = "published"\nmin_runtime = "1s"
[[cluster]]\nname = "lab"\n"""
JOB = (
    "#!/bin/sh\n#SBATCH -c 8 --mem=8G -o /dev/null\ntimeout 5 sh -c 'while :; do :; done' || true\n"
)


def sql(work: Path, statement: str) -> str:
    client = ["mariadb", "--no-defaults", "-N", "-S", str(work / "lab/db/sock"), "slurm_acct"]
    return subprocess.check_output([*client, "-e", statement], text=True)


def copy_the_job(work: Path, condition: str, owner: dict[str, str]) -> None:
    """Job 1 and its step become job `seq`, for each number that meets the condition."""
    times = ("time_submit", "time_eligible", "time_start", "time_end")
    changes = {name: f"{name} - 60 - (({JOBS} - seq) * {SPAN} DIV {JOBS})" for name in times}
    changes |= {"job_db_inx": "seq", "id_job": "seq", **owner}
    for table in ("lab_job_table", "lab_step_table"):
        names = [line.split()[0] for line in sql(work, f"show columns from {table}").splitlines()]
        values = ", ".join(changes.get(name, f"`{name}`") for name in names)
        first = f"(select * from {table} where job_db_inx = 1) as first"
        sql(
            work,
            f"insert into {table} select {values} from seq_2_to_{JOBS}, {first} where {condition}",
        )


def count_calls(command: Command, work: Path) -> int:
    calls, folder = work / "calls", work / "counting"
    calls.write_text("")
    calls.chmod(0o666)
    folder.mkdir(exist_ok=True)
    for client in CLIENTS:
        (folder / client).write_text(
            f'#!/bin/sh\necho >>{calls}\nexec {shutil.which(client)} "$@"\n'
        )
        (folder / client).chmod(0o755)
    run(replace(command, environment={"PATH": f"{folder}:{os.environ['PATH']}"}))
    return len(calls.read_text())


def rows(work: Path, binary: Path, reportseff: str, runs: int) -> Iterator[Row]:
    bob = pwd.getpwnam("bob").pw_uid
    (work / "job.sh").write_text(JOB)
    run(Command(["sbatch", "--wait", "-D", "/", work / "job.sh"], user=bob))
    while not sql(work, "select 1 from lab_job_table where time_end > 0"):
        time.sleep(1)

    # Only bob's jobs bear on his answers, so the others' need not go through sacct.
    copy_the_job(work, f"seq % {USERS} = 0", {})
    published, plain = work / "published.toml", work / "plain.toml"
    published.write_text(SETTINGS)
    plain.write_text(SETTINGS.replace("publish_dir", "#"))
    run(Command([binary, "publish", "--config", published]))
    copy_the_job(work, f"seq % {USERS} > 0", {"id_user": f"70000 + seq % {USERS}", "id_assoc": "4"})

    commands = {
        "`reportseff ID`": Command([reportseff, JOBS], work / "theirs"),
        "`job ID`": Command([binary, "job", JOBS, "-c", published], work / "ours", user=bob),
        "`job ID`, with nothing published": Command([binary, "job", JOBS, "-c", plain], user=bob),
    }
    costs = race(list(commands.values()), runs)
    for name, words in (("theirs", "COMPLETED"), ("ours", "--cpus-per-task=")):
        if words not in (work / name).read_text():
            raise BenchmarkError(f"{name} did not say {words}:\n{(work / name).read_text()}")
    for (label, command), cost in zip(commands.items(), costs):
        yield [label, str(count_calls(command, work)), seconds(cost.wall_s)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--reportseff", default="reportseff", help="that program")
    parser.add_argument("--runs", type=int, default=10, help="the best of so many counts")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        work, lab = Path(folder), ROOT / "tests/labs/slurm-lab"
        work.chmod(0o755)
        os.environ.update(LAB_DIR=f"{work}/lab", SLURM_CONF=f"{work}/lab/etc/slurm.conf")
        binary = Path(shutil.copy(options.binary, work / "jobaudit"))
        try:
            run(Command([lab, "up"]))
            table = rows(work, binary, options.reportseff, options.runs)
            print_table(["command", "Slurm commands started", "time"], table)
        finally:
            run(Command([lab, "down"]))


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
