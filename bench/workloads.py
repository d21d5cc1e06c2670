"""Runs a build or another command under a tracer, and tells their costs apart."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from measure import Bench, Command, Run, query, run
from tracers import DEFAULT, Tracer


@dataclass(frozen=True)
class Workload:
    """One of the builds of the script bench/workload."""

    name: str
    jobs: int = 2
    times: int = 1


@dataclass(frozen=True)
class Result:
    run: Run
    workload_cpu: float  # without the BPF programs that ran in it
    tail: float  # from the end of the workload to the end of its tracer
    output: Path  # the tracer's, until the next run
    output_bytes: int
    samples: float  # this and the next are 0 for a peer
    lost: float

    @property
    def tracer_cpu(self) -> float:
        return self.run.cpu - self.workload_cpu


# Runs its arguments, and prints when they ended and the CPU time of itself and of them.
TIMED = '"$@" >&2 || exit; echo "$EPOCHREALTIME"; times'


def trace(bench: Bench, tracer: Tracer, command: Command) -> Result:
    output = bench.work / f"trace{tracer.suffix}"
    words = [*tracer.command(bench, output), "bash", "-c", TIMED, "bash", *command]
    os.sync()  # or this run would pay for writing out what the last one left
    with tracer.surroundings():
        measured = run(bench, words)
    ended_at, times = measured.output.read_text().split("\n", 1)
    cpu = sum(60 * int(whole) + float(rest) for whole, rest in re.findall(r"(\d+)m(.*?)s", times))
    samples = lost = 0.0
    if tracer.options is not None:
        samples = query(bench, output, "SELECT sum(samples) FROM processes")
        lost = query(bench, output, "SELECT lost_records FROM run")
    size = output.stat().st_size if output.exists() else 0
    tail = measured.ended_at - float(ended_at)
    return Result(measured, cpu - measured.bpf_cpu, tail, output, size, samples, lost)


def build(bench: Bench, tracer: Tracer, workload: Workload) -> Result:
    script, directory = bench.program("workload"), bench.work / workload.name
    run(bench, [script, "prepare", workload.name, directory])
    sizes = [str(workload.jobs), str(workload.times)]
    return trace(bench, tracer, [script, "run", workload.name, directory, *sizes])


def recording_path(bench: Bench, workload: Workload) -> Path:
    return bench.work / f"{workload.name}-j{workload.jobs}.db"


def recording(bench: Bench, workload: Workload) -> Path:
    """A recording with the default options, which is made only if no section has left one."""
    database = recording_path(bench, workload)
    if not database.exists():
        build(bench, DEFAULT, workload).output.replace(database)
    return database
