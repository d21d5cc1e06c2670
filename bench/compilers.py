"""How well `phases` knows the compilers, and whether `diff` finds what a flag costs."""

import json
import re
from pathlib import Path
from typing import Any

from figures import Failure, Target, count, percent
from measure import Bench, Command, run
from tracers import DEFAULT
from workloads import Workload, recording

GOOGLETEST = Path("/usr/src/googletest")
INCLUDES = [
    f"-I{GOOGLETEST}/{part}" for part in ("googletest/include", "googlemock", "googlemock/include")
]
GMOCK: Command = ["-O2", "-g", *INCLUDES, GOOGLETEST / "googlemock/src/gmock-all.cc", "-o", "gmock"]
CRATES = Path("/usr/share/cargo/registry")

# The rows of -ftime-report that each phase stands for. The middle and back ends have the rest.
TIMERS = {
    "preprocess": r"preprocessing",
    "parse": r"parser .*|constant expression evaluation",
    "templates": r"template instantiation|constraint .*",
    "regalloc": r"integrated RA|LRA .*|reload",
    "debuginfo": r"symout|variable tracking|var-tracking .*",
    "gc": r"garbage collection",
}


def report(bench: Bench, *arguments: str | Path) -> list[dict[str, Any]]:
    command: Command = [bench.program("stackpulse-analyze"), *arguments, "--format", "json"]
    output = run(bench, command).output
    return list(json.loads(output.read_text()))


def record(bench: Bench, name: str, command: Command) -> Path:
    database = bench.work / f"{name}.db"
    run(bench, [*DEFAULT.command(bench, database), *command])
    return database


def shares(bench: Bench, database: Path, tool: str) -> dict[str, float]:
    rows = report(bench, "phases", "--tool", tool, database)
    if not rows:
        raise Failure(f"no phase of {tool} was recognized")
    return {row["phase"]: row["percent"] / 100 for row in rows}


def timed_shares(text: str) -> dict[str, float]:
    row = r"^ (\S.*?) *: *([\d.]+)(?: \(.*?\))? +([\d.]+)"
    cpu = {name: float(user) + float(system) for name, user, system in re.findall(row, text, re.M)}
    return {
        phase: sum(cpu[name] for name in cpu if re.fullmatch(timers, name)) / cpu["TOTAL"]
        for phase, timers in TIMERS.items()
    }


def compare_with_time_report(bench: Bench) -> None:
    table = bench.sheet.table("How far `phases` is from `-ftime-report` in the same run", "Tool")
    gaps: dict[str, list[float]] = {}
    for _ in range(bench.rounds):
        database = record(bench, "timed", ["g++", "-c", "-ftime-report", *GMOCK])
        timed = timed_shares((bench.work / "stderr").read_text())
        sampled = shares(bench, database, "cc1plus")
        errors = {phase: sampled.get(phase, 0) - timed[phase] for phase in TIMERS}
        errors["all others"] = -sum(errors.values())
        for phase, error in errors.items():
            gaps.setdefault(phase, []).append(abs(error))
    for phase, values in gaps.items():
        table.put("cc1plus", phase, values, percent, Target(0.05))


def measure_unrecognized(bench: Bench) -> None:
    table = bench.sheet.table("The share of a tool's CPU time that no rule marks", "Tool")

    def figure(name: str, database: Path, tool: str) -> None:
        other = shares(bench, database, tool).get("other", 0)
        table.put(name, "`other`", [other], percent, Target(0.15))

    for tool, workload in ("cc1", "autoconf"), ("cc1plus", "compile"):
        with table.attempt(name := f"{tool}, {workload}"):
            figure(name, recording(bench, Workload(workload)), tool)
    crate = max(CRATES.glob("regex-syntax-*"), default=CRATES / "regex-syntax") / "src/lib.rs"
    rustc: Command = ["rustc", "-O", "-g", "--edition=2018", "--cap-lints=allow", crate]
    lto = ["-flto", "-shared", "-fPIC"]
    builds: list[tuple[str, str, Command]] = [
        ("lto1, gmock-all.cc", "lto1", ["g++", *lto, *GMOCK]),
        ("clang, gmock-all.cc", "clang++", ["clang++", "-c", *GMOCK]),
        ("ld.lld with LTO, gmock-all.cc", "ld.lld", ["clang++", *lto, "-fuse-ld=lld", *GMOCK]),
        ("rustc, regex-syntax", "rustc", [*rustc, "--crate-type=lib"]),
        ("rustc with LTO, regex-syntax", "rustc", [*rustc, "--crate-type=staticlib", "-Clto"]),
    ]
    for name, tool, command in builds:
        with table.attempt(name):
            figure(name, record(bench, "compiler", command), tool)


def measure_diff(bench: Bench) -> None:
    build = 'rm -rf "$1" && cmake -G Ninja -B "$1" -DCMAKE_CXX_FLAGS=-"$1" "$0" && ninja -C "$1"'
    pair = [record(bench, level, ["sh", "-c", build, GOOGLETEST, level]) for level in ("O0", "O2")]
    phases = report(bench, "diff", "--by", "phase", *pair)
    steps = report(bench, "diff", "--by", "source", *pair)
    blamed = sum(row["delta_ns"] for row in phases if row["phase"] == "optimize")
    growth = sum(max(row["delta_ns"], 0) for row in phases)
    flagged = sum((row["flags_removed"], row["flags_added"]) == ("-O0", "-O2") for row in steps)
    unmatched = sum(row["status"] in ("added", "removed") for row in steps)
    table = bench.sheet.table("`diff` of googletest, built in two directories", "Flags")
    row = "`-O0` and `-O2`"
    table.put(row, "Growth blamed on `optimize`", [blamed / growth], percent, Target(0.5, True))
    table.put(row, "Steps that show the flag", [flagged], count, Target(4, True))
    table.put(row, "Steps left unmatched", [unmatched], count, Target(0))


def measure_compilers(bench: Bench) -> None:
    for measure in compare_with_time_report, measure_unrecognized, measure_diff:
        with bench.sheet.attempt(measure.__name__):
            measure(bench)
