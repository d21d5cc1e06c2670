"""How often the gate of `diff` cries wolf on a busy machine, and how often it misses a slowdown."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median, stdev

from figures import Failure, Target, count, percent
from measure import Bench, query, run
from tracers import CONFINED

FILES = 8
FUNCTIONS = 12  # in each file
SLOWDOWN = 0.2
LIMIT = "10"
PAIRS_PER_ROUND = 48  # of an unchanged and an edited build
BASELINES = 10  # as many as stackpulse-ci keeps
EXIT_GATE_FAILED = 3
# How many files share the slowdown. When all do, no compile is left to measure the machine by.
EDITS = {"one file": 1, "half the files": FILES // 2, "every file": FILES}
# This edit leaves no compile unchanged either, but costs nothing.
COMMENT = "a comment in every file"
ALL_EDITS = [*EDITS, COMMENT]

FUNCTION = """int f{}(int *a, int n) {{
    int s = 0;
    for (int i = 0; i < n; i++) for (int j = i; j < n; j++) s += a[i] * a[j] % (i + 7) ^ s >> 3;
    return s;
}}
"""
# It comes and goes, and sweeps the caches. A steady neighbour would slow all builds alike.
NEIGHBOUR = """
import random, time
memory = bytearray(64 << 20)
while True:
    until = time.monotonic() + random.uniform(1, 8)
    while time.monotonic() < until:
        memory.reverse()
    time.sleep(random.uniform(1, 8))
"""


@dataclass(frozen=True)
class Build:
    edit: str | None
    database: Path
    cpu: float


@contextmanager
def neighbours() -> Iterator[None]:
    children = [subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) for _ in range(2)]
    try:
        yield
    finally:
        for child in children:
            child.kill()
            child.wait()


def build(bench: Bench, name: str, edit: str | None = None, added: int = 0) -> Build:
    project, database = bench.work / "gate", bench.work / f"gate-{name}.db"
    project.mkdir(exist_ok=True)
    project.chmod(0o777)
    edited = EDITS.get(edit or "", 0)
    for file in range(FILES):
        functions = FUNCTIONS + (len(range(file, added, edited)) if file < edited else 0)
        source = "#include <stdio.h>\n" + "".join(map(FUNCTION.format, range(functions)))
        (project / f"{file}.c").write_text(source + "/* Edited. */\n" * (edit == COMMENT))
    objects = " ".join(f"{file}.o" for file in range(FILES))
    (project / "Makefile").write_text(f"CFLAGS = -O2\nall: {objects}\n")
    run(bench, [*CONFINED.command(bench, database), "make", "-sBj2", "-C", project])
    return Build(edit, database, query(bench, database, "SELECT sum(cpu_ns) FROM processes"))


def functions_to_add(bench: Bench) -> int:
    trial = FILES * FUNCTIONS
    growth = median(
        build(bench, "trial", "every file", trial).cpu / build(bench, "trial").cpu - 1
        for _ in range(5)
    )
    return round(trial * SLOWDOWN / growth)


def gate_fails(bench: Bench, baselines: list[Build], new: Build) -> bool:
    options = [f"--baseline={baseline.database}" for baseline in baselines]
    command = [str(bench.program("stackpulse-analyze")), "diff", "--by=tool", "--fail-above", LIMIT]
    done = subprocess.run([*command, *options, new.database], capture_output=True, text=True)
    if done.returncode not in (0, EXIT_GATE_FAILED):
        raise Failure(f"diff exited {done.returncode}: {done.stderr}")
    return done.returncode == EXIT_GATE_FAILED


def judge(bench: Bench, builds: list[Build], baselines: int) -> dict[str | None, list[bool]]:
    """Compares each build with the unchanged ones just before it, as a CI job would."""
    failed: dict[str | None, list[bool]] = {edit: [] for edit in (None, *ALL_EDITS)}
    earlier: list[Build] = []
    for new in builds:
        if len(earlier) >= BASELINES:
            failed[new.edit].append(gate_fails(bench, earlier[-baselines:], new))
        if not new.edit:
            earlier.append(new)
    return failed


def describe_builds(bench: Bench, builds: list[Build]) -> None:
    table = bench.sheet.table(f"Builds of {FILES} C files, confined, on a busy machine", "Edit")
    usual = mean(one.cpu for one in builds if not one.edit)
    for edit in None, *ALL_EDITS:
        times, row = [one.cpu for one in builds if one.edit == edit], edit or "none"
        table.put(row, "Builds", [len(times)], count)
        table.put(row, "Mean growth of CPU time", [mean(times) / usual - 1], percent)
        table.put(row, "Standard deviation", [stdev(times) / mean(times)], percent)


def measure_gate(bench: Bench) -> None:
    added, builds = functions_to_add(bench), []
    with neighbours():
        for pair in range(PAIRS_PER_ROUND * bench.rounds):
            edit = ALL_EDITS[pair % len(ALL_EDITS)]
            builds.append(build(bench, f"{pair}-same"))
            builds.append(build(bench, f"{pair}-edited", edit, added))
    describe_builds(bench, builds)
    table = bench.sheet.table(f"How often `--fail-above {LIMIT}` failed them", "Baselines")
    for baselines in 1, 3, 5, BASELINES:
        failed, row = judge(bench, builds, baselines), str(baselines)
        alarms, comments = failed.pop(None), failed.pop(COMMENT)
        caught = [verdict for verdicts in failed.values() for verdict in verdicts]
        judged = baselines == BASELINES
        table.put(row, "False alarms", [mean(alarms)], percent, Target(0.01) if judged else None)
        table.put(row, "After the comment", [mean(comments)], percent)
        table.put(row, "Caught", [mean(caught)], percent, Target(0.95, True) if judged else None)
        for where, verdicts in failed.items():
            table.put(row, f"In {where}", [mean(verdicts)], percent)
