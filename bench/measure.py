"""Runs a command and measures it from outside, with the kernel's accounting."""

import json
import os
import select
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from accounting import TracerWatch
from figures import Failure, Sheet

Command = Sequence[str | Path]

SOURCES = Path(__file__).resolve().parent.parent
LOOK_SECONDS = 0.1
SET_UP_SECONDS = 1  # by then a tracer has loaded its BPF programs
LONGEST_SECONDS = 600


@dataclass(frozen=True)
class Bench:
    """What every section is given. Any user can reach `work`, and the programs in it."""

    work: Path
    rounds: int
    sheet: Sheet

    def program(self, name: str) -> Path:
        return self.work / "bin" / name

    def compiled(self, source: str) -> Path:
        program = self.program(Path(source).stem)
        if not program.exists():
            run(self, ["cc", "-D_GNU_SOURCE", "-O2", "-pthread", "-o", program, SOURCES / source])
        return program


@dataclass(frozen=True)
class Run:
    wall: float
    ended_at: float  # as time.time() counts
    cpu: float  # of all its processes
    peak_bytes: int  # of the largest of those
    bpf_cpu: float  # of a tracer's BPF programs, which the kernel charges to whatever is running
    tracer_peak_bytes: int  # as last seen, at most LOOK_SECONDS before its end
    output: Path


def wait_watching(pid: int, watch: TracerWatch, start: float) -> None:
    with open(os.pidfd_open(pid), "rb") as ended:
        while not select.select([ended], [], [], LOOK_SECONDS)[0]:
            elapsed = time.monotonic() - start
            if elapsed > LONGEST_SECONDS:
                raise Failure(f"a command took over {LONGEST_SECONDS} s")
            watch.look(for_programs=elapsed < SET_UP_SECONDS)


def run(bench: Bench, command: Command, keep_output: bool = True) -> Run:
    """Its output stays in Run.output until the next command."""
    output = bench.work / "stdout" if keep_output else Path(os.devnull)
    errors = bench.work / "stderr"
    if not shutil.which(command[0]):
        raise Failure(f"{command[0]} is missing")
    with output.open("wb") as out, errors.open("wb") as err, TracerWatch() as watch:
        start = time.monotonic()
        child = subprocess.Popen(
            command, cwd=bench.work, stdin=subprocess.DEVNULL, stdout=out, stderr=err,
            process_group=0,
        )
        try:
            wait_watching(child.pid, watch, start)
        except BaseException:
            os.killpg(child.pid, signal.SIGKILL)
            raise
        wall, ended_at = time.monotonic() - start, time.time()
        _, status, usage = os.wait4(child.pid, 0)
        cpu = usage.ru_utime + usage.ru_stime + watch.reap_orphans()
        bpf_cpu = watch.bpf_seconds()
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        last_words = " ".join(errors.read_text(errors="replace").splitlines()[-2:])
        raise Failure(f"{shlex.join(map(str, command))} exited {child.returncode}: {last_words}")
    return Run(wall, ended_at, cpu, usage.ru_maxrss * 1024, bpf_cpu, watch.peak_bytes, output)


def query(bench: Bench, database: Path, sql: str) -> float:
    """The one number that the query gives; 0 for NULL."""
    command: Command = [bench.program("stackpulse-analyze"), "sql", "--format=json", sql, database]
    (row,) = json.loads(run(bench, command).output.read_text())
    return float(list(row.values())[-1] or 0)
