"""Checks the estimates of critical-path --jobs and of advice against really doing the build so."""

import json
from pathlib import Path
from statistics import median

from figures import Failure, Table, Target, percent, seconds
from measure import SOURCES, Bench, Command, run
from tracers import Tracer

SCRIPT = SOURCES / "bench/project"

# The recorder's options for each project. Only --files shows when a crate's metadata is ready.
PROJECTS = {"cmake-lto": "-F0", "automake": "-F0", "cargo": "-F0 --files"}
MAX_ERROR = Target(0.15)


def build(bench: Bench, name: str, *how: str, tracer: Command = ()) -> float:
    directory = bench.work / name
    run(bench, [SCRIPT, "prepare", name, directory])
    return run(bench, [*tracer, SCRIPT, "run", name, directory, *how]).wall


def record(bench: Bench, name: str, jobs: int) -> Path:
    database = bench.work / f"{name}-j{jobs}.db"
    build(bench, name, str(jobs), tracer=Tracer(name, PROJECTS[name]).command(bench, database))
    return database


def report(bench: Bench, database: Path, command: str) -> list[dict[str, str | int]]:
    analyze = bench.program("stackpulse-analyze")
    result = run(bench, [analyze, *command.split(), "--format", "json", database])
    return list(json.loads(result.output.read_text()))


def gain(bench: Bench, database: Path, next_step: str) -> float:
    """In seconds, of the finding whose next step begins with those words."""
    for finding in report(bench, database, "advice"):
        if str(finding["next_step"]).startswith(next_step):
            return int(finding["gain_ns"]) / 1e9
    raise Failure(f"no advice for {database.name} says '{next_step}'")


def compare(table: Table, row: str, estimated: list[float], real: list[float]) -> None:
    table.put(row, "Estimated", estimated, seconds)
    table.put(row, "Real, untraced", real, seconds)
    table.put(row, "Error", [abs(median(estimated) / median(real) - 1)], percent, MAX_ERROR)


def measure_more_jobs(bench: Bench, table: Table, name: str) -> None:
    walls, gains, real_walls, real_gains = [], [], [], []
    for _ in range(bench.rounds):
        database = record(bench, name, 1)
        walls.append(int(report(bench, database, "critical-path --jobs 2")[0]["total_ns"]) / 1e9)
        gains.append(gain(bench, database, "Run "))
        real_walls.append(build(bench, name, "2"))
        real_gains.append(build(bench, name, "1") - real_walls[-1])
    compare(table, f"{name}: `--jobs 2` from a `-j1` recording", walls, real_walls)
    compare(table, f"{name}: the gain of `-j2`", gains, real_gains)


def measure_directories(bench: Bench, table: Table) -> None:
    gains, real = [], []
    for _ in range(bench.rounds):
        gains.append(gain(bench, record(bench, "automake", 2), "Give each directory"))
        real.append(build(bench, "automake", "2") - build(bench, "automake", "2", "advised"))
    compare(table, "automake: the gain of overlapping its directories", gains, real)


def measure_estimates(bench: Bench) -> None:
    table = bench.sheet.table("Estimates against real builds", "Project and estimate")
    for name in PROJECTS:
        with bench.sheet.attempt(f"estimates: {name}"):
            measure_more_jobs(bench, table, name)
    with bench.sheet.attempt("estimates: directories"):
        measure_directories(bench, table)
