"""Sets up the tools that jobaudit is compared with, and checks that they did the work."""

import json
import os
import re
import shlex
from pathlib import Path

from measure import BenchmarkError, Command

INSTALL = {
    "qacct": "apt install gridengine-client",
    "mawk": "apt install mawk",
    "wc": "apt install coreutils",
    "job-defense-shield": "pip install job-defense-shield==1.3.4 'pandas==2.3.*'",
}

BOOTSTRAP = """\
admin_user none
default_domain none
ignore_fqdn true
spooling_method classic
spooling_lib libspoolc
spooling_params none
binary_path none
qmaster_spool_dir none
security_mode none
listener_threads 2
worker_threads 2
scheduler_threads 1
"""

# With pandas 3 it grows past 18 GiB.
SHIELD_ADDRESS_SPACE = 4 << 30

SHIELD_COLUMNS = (
    "jobid,jobidraw,user,cluster,account,partition,cputimeraw,elapsedraw,timelimitraw,"
    "nnodes,ncpus,alloctres,submit,eligible,start,end,qos,state,admincomment,jobname"
)

LOW_EFFICIENCY = {"eff_thres_pct": 50, "eff_target_pct": 90, "absolute_thres_hours": 1}
LONG_LIMITS = {"absolute_thres_hours": 100, "overall_ratio_threshold": 0.2}

# The alerts that have a like among our rules: the partition, and the thresholds.
SHIELD_ALERTS: dict[str, tuple[str, dict[str, float]]] = {
    "low-cpu-efficiency": ("cpu", {**LOW_EFFICIENCY}),
    "zero-cpu-utilization": ("cpu", {"cpu_hours_threshold": 1}),
    "excess-cpu-memory": (
        "cpu",
        {
            "tb_hours_threshold": 1,
            "ratio_threshold": 0.35,
            "mean_ratio_threshold": 0.35,
            "median_ratio_threshold": 0.35,
        },
    ),
    "serial-allocating-multiple": (
        "cpu",
        {"cpu_hours_threshold": 100, "lower_ratio": 0.85},
    ),
    "too-many-cores-per-gpu": (
        "gpu",
        {"cores_per_gpu_target": 16, "cores_per_gpu_limit": 16},
    ),
    "too-much-cpu-mem-per-gpu": (
        "gpu",
        {"cpu_mem_per_gpu_target": 115, "cpu_mem_per_gpu_limit": 128},
    ),
    "low-gpu-efficiency": ("gpu", {**LOW_EFFICIENCY, "eff_thres_pct": 15}),
    "excessive-time-cpu": ("cpu", LONG_LIMITS),
    "excessive-time-gpu": ("gpu", LONG_LIMITS),
}


def qacct(program: str, log: Path, folder: Path) -> Command:
    """`qacct -o`, in a cell of its own. Reading a file needs no daemon."""
    common = folder / "default" / "common"
    common.mkdir(parents=True)
    (common / "bootstrap").write_text(BOOTSTRAP)
    (common / "act_qmaster").write_text("localhost\n")
    return Command(
        [program, "-f", log, "-o"],
        output=folder / "output.txt",
        environment={"SGE_ROOT": str(folder), "SGE_CELL": "default"},
    )


def check_qacct(output: str) -> None:
    if not re.search(r"^user\d+ +\d", output, re.MULTILINE):
        raise BenchmarkError(f"qacct summed no owner:\n{output[:2000]}")


def write_allocations(log: Path, target: Path) -> None:
    """Writes what `sacct -X` would print of the log's jobs in SHIELD_COLUMNS."""
    columns = SHIELD_COLUMNS.split(",")
    with log.open() as lines, target.open("w") as output:
        header = next(lines).rstrip("\n").lower().split("|")
        for line in lines:
            row = dict(zip(header, line.rstrip("\n").split("|", len(header) - 1)))
            if "." in row["jobid"]:
                continue
            row["cluster"] = "tiger"
            row["ncpus"] = row["alloccpus"]
            row["eligible"] = row["submit"]
            row["cputimeraw"] = str(int(row["elapsedraw"]) * int(row["alloccpus"]))
            print("|".join(row[column] for column in columns), file=output)


def shield(program: str, log: Path, folder: Path) -> Command:
    """job-defense-shield on the log's jobs. It mails only with --email or --report."""
    # Without this folder it prints a warning for each user, which would count against it.
    (folder / "violations" / "excess_cpu_memory").mkdir(parents=True)
    allocations = folder / "allocations.txt"
    write_allocations(log, allocations)
    sacct = folder / "sacct"
    sacct.write_text(
        "#!/bin/sh\n"
        f'case "$*" in *"-o {SHIELD_COLUMNS}")\n'
        f"  exec cat {shlex.quote(str(allocations))};;\n"
        "esac\n"
        'echo "the stand-in sacct has other columns than: $*" >&2\n'
        "exit 1\n"
    )
    sacct.chmod(0o755)
    settings: dict[str, object] = {
        "violation-logs-path": str(folder / "violations"),
        "email-files-path": str(folder),
        "email-domain-name": "@example.org",
        "sender": "hpc@example.org",
        "reply-to": "hpc@example.org",
        "show-empty-reports": True,
    }
    for alert, (partition, thresholds) in SHIELD_ALERTS.items():
        scope = {"cluster": "tiger", "partitions": [partition], "min_run_time": 10}
        settings[f"{alert}-1"] = {**scope, **thresholds, "report_title": alert}
    config = folder / "config.yaml"
    config.write_text(json.dumps(settings, indent=2))  # JSON is YAML.
    return Command(
        [program, "--config-file", config, *(f"--{name}" for name in SHIELD_ALERTS)],
        output=folder / "output.txt",
        environment={"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"},
        address_space=SHIELD_ADDRESS_SPACE,
    )


def check_shield(output: str, jobs: int) -> str:
    """Returns its versions. It exits with 0 on most errors, so its output must tell."""
    expected = [f" {jobs} jobs in the cleaned dataframe", *SHIELD_ALERTS]
    missing = [text for text in expected if text not in output]
    if not re.search(r"\buser\d+", output):
        missing.append("any user")
    if missing:
        raise BenchmarkError(f"job-defense-shield did not report {missing}:\n{output[:2000]}")
    versions = re.search(r"Shield \((.+?)\).*?Pandas (\S+)", output, re.DOTALL)
    return f"{versions[1]}, pandas {versions[2]}" if versions else "version unknown"
