"""Runs commands, and measures their time and memory."""

import os
import resource
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

Arguments = Sequence[str | int | Path]


class BenchmarkError(Exception):
    """A command failed, or did not do the work that it was timed for."""


@dataclass(frozen=True)
class Cost:
    """What one run took. The kernel's peak starts at this script's own size."""

    wall_s: float
    cpu_s: float
    peak_mib: float


@dataclass(frozen=True)
class Command:
    """A command and its surroundings. Output is discarded unless `output` is set."""

    arguments: Arguments
    output: Path | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    address_space: int | None = None
    input: Path | None = None
    # Another's number, which needs root.
    user: int | None = None
    # Called before each run, off the clock.
    prepare: Callable[[], None] | None = None

    def words(self) -> list[str]:
        return [str(argument) for argument in self.arguments]

    def cap_memory(self) -> None:
        if self.address_space:
            resource.setrlimit(resource.RLIMIT_AS, (self.address_space,) * 2)


def run(command: Command, stdin: IO[bytes] | None = None) -> Cost:
    """Runs the command once, and raises unless it succeeds."""
    if command.prepare:
        command.prepare()
    with (
        open(command.output or os.devnull, "wb") as output,
        open(command.input or os.devnull, "rb") as given,
        tempfile.TemporaryFile() as errors,
    ):
        started = time.perf_counter()
        process = subprocess.Popen(
            command.words(),
            stdin=stdin or given,
            user=command.user,
            group=command.user,
            stdout=output,
            stderr=errors,
            env={**os.environ, **command.environment},
            preexec_fn=command.cap_memory if command.address_space else None,  # noqa: PLW1509 (no threads here)
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            errors.seek(0)
            said = errors.read()[-2000:].decode(errors="replace")
            words = shlex.join(command.words())
            raise BenchmarkError(f"{words} exited with {process.returncode}\n{said}")
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def run_piped(source: Command, command: Command) -> Cost:
    """Runs `source | command`, and measures the second alone."""
    with subprocess.Popen(source.words(), stdout=subprocess.PIPE) as feeder:
        cost = run(command, feeder.stdout)
    if feeder.returncode != 0:
        words = shlex.join(source.words())
        raise BenchmarkError(f"{words} exited with {feeder.returncode}")
    return cost


def mean_cpu(commands: Sequence[Command], runs: int) -> list[float]:
    """For commands so brief that the kernel's count of one run is too coarse."""
    rounds = [[run(command).cpu_s for command in commands] for _ in range(runs)]
    return [sum(times) / runs for times in zip(*rounds)]


def race(commands: Sequence[Command], runs: int) -> list[Cost]:
    """Each command's quickest run. They take turns, so drift affects all alike."""
    rounds = [[run(command) for command in commands] for _ in range(runs)]
    return [min(costs, key=lambda cost: cost.wall_s) for costs in zip(*rounds)]
