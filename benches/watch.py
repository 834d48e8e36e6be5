#!/usr/bin/env python3
"""Times passes of `watch` over 20,000 running jobs on each scheduler, replayed from files."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

JOBS = 20_000
START = 1_797_000_000
QUARTER = 900
# Every pass for two hours and a half, so that the last ones warn.
PASSES = 11

SETTINGS = """\
timezone = "UTC"
state_dir = "state"
[mail]
transport = "files"
domain = "example.org"
[[cluster]]
name = "tiger"
format = "{format}"
"""
# It puts the suffix of the first field that is asked for after each.
SQUEUE = 'for last; do :; done; f=${last%%,*}; sed "s/|/${f#*:}/g; s/\\$/${f#*:}/" squeue.txt'
# It prints the rows of the ids that are asked for.
BY_ID = 'for last; do :; done; grep -E "^($(echo "$last" | tr , "|"))[.|]" {program}.txt'


def clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def cpu_time(job: int, ran: int) -> int:
    """One job in a hundred is idle."""
    return 5 if job % 100 == 0 else 60 * ran


def slurm(job: int, ran: int) -> dict[str, str]:
    who = f"{job}|{job}|user{job % 1999}|chem|cpu|normal"
    used = f"cpu={clock(cpu_time(job, ran))},energy=0,fs/disk=17138,mem=4861952"
    return {
        "squeue": f"{who}|RUNNING|{START}|{clock(ran)}|3-00:00:00|c{job}|cpu=64,mem=8G|sim\n",
        "sstat": f"{job}.batch|1|c{job}|{used}|fs/disk=0|{used}\n",
        "sacct": f"{job}|RUNNING\n{job}.batch|RUNNING\n",
    }


def pbs(job: int, ran: int) -> dict[str, str]:
    attributes = {
        "Job_Owner": f"user{job % 1999}@login1",
        "resources_used.cput": clock(cpu_time(job, ran)),
        "resources_used.walltime": clock(ran),
        "job_state": "R",
        "exec_host": f"c{job}/0*64",
        "Resource_List.ncpus": "64",
        "Variable_List": "\n\t".join(["X=" + "x" * 70] * 20),
    } | {f"other{number}": "Mon Dec 14 08:00:00 2026" for number in range(40)}
    lines = "".join(f"    {name} = {value}\n" for name, value in attributes.items())
    return {"qstat": f"Job Id: {job}.head\n{lines}\n"}


def lsf(job: int, ran: int) -> dict[str, str]:
    record = {
        "JOBID": str(job),
        "USER": f"user{job % 1999}",
        "STAT": "RUN",
        "SLOTS": "64",
        "EXEC_HOST": f"64*c{job}",
        "RUN_TIME": f"{ran} second(s)",
        "CPU_USED": clock(cpu_time(job, ran)),
    }
    opening, closing = '{"RECORDS":[' * (job == 1), "]}" if job == JOBS else ","
    return {"bjobs": f"{opening}{json.dumps(record, indent=2)}{closing}\n"}


def gridengine(job: int, ran: int) -> dict[str, str]:
    fields = {
        "JB_job_number": job,
        "JB_owner": f"user{job % 1999}",
        "state": "r",
        "JAT_start_time": "2026-12-11T14:40:00",
        "cpu_usage": cpu_time(job, ran),
        "slots": 64,
    } | {f"other{number}": 0 for number in range(20)}
    lines = "".join(f"<{name}>{value}</{name}>\n" for name, value in fields.items())
    return {"qstat": f'<name>all.q@c{job}</name>\n<job_list state="running">\n{lines}</job_list>\n'}


def measure(binary: Path, rows: Callable[[int, int], dict[str, str]], folder: Path) -> str:
    (folder / "config.toml").write_text(SETTINGS.format(format=rows.__name__))
    for program in rows(1, 0):
        body = {"squeue": SQUEUE, "sstat": BY_ID, "sacct": BY_ID}.get(program, "cat {program}.txt")
        script = folder / program
        script.write_text(f"#!/bin/sh\necho >> calls\n{body.replace('{program}', program)}\n")
        script.chmod(0o755)

    seconds, mebibytes, sizes = 0.0, 0.0, []
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}
    for number in range(PASSES):
        ran = 3600 + number * QUARTER
        listings = [rows(job, ran) for job in range(1, JOBS + 1)]
        for program in listings[0]:
            (folder / f"{program}.txt").write_text("".join(each[program] for each in listings))
        (folder / "calls").write_text("")

        timed = ["/usr/bin/time", "-f", "%U %S %M", "-o", "cost", str(binary), "-q", "watch"]
        timed += ["--json", "--config", "config.toml", "--now", str(START + ran)]
        done = subprocess.run(timed, cwd=folder, env=environment, capture_output=True, check=True)
        user, system, kibibytes = map(float, (folder / "cost").read_text().split())
        seconds, mebibytes = max(seconds, user + system), max(mebibytes, kibibytes / 1024)
        sizes.append((folder / "state/jobaudit.db").stat().st_size)

    calls, idle = (folder / "calls").read_text().count("\n"), done.stdout.count(b"\n")
    growth = sizes[7] - sizes[1]
    return (
        f"| {rows.__name__} | {calls} | {seconds:.2f} s | {mebibytes:.0f} MiB | {growth} | {idle} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, metavar="BINARY", help="a release build")
    binary = parser.parse_args().binary.resolve()

    print("| Scheduler | Calls | Most CPU | Most memory | Bytes gained in six passes | Idle |")
    print("|---|---|---|---|---|---|")
    for rows in (slurm, pbs, lsf, gridengine):
        with tempfile.TemporaryDirectory() as folder:
            print(measure(binary, rows, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
