"""Whether the probes name the right code, what they cost, and whether their advice holds."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

from compilers import GOOGLETEST, record, report
from figures import Failure, Target, count, percent, seconds
from measure import SOURCES, Bench, Command, query, run
from tracers import CONFINED, DEFAULT, UNPRIVILEGED, Tracer
from workloads import Workload, build, trace

PLANT_SCALE = "16"
# The switch that removes each planted cost, and the kind and the end of the name that it has.
PLANTED = {
    "LARGE": ("header", "/large.h"),
    "SMALL": ("header", "/small.h"),
    "TEMPLATE": ("template", "plant::Tree"),
    "FUNCTION": ("function", "plant::Mill::grind"),
}

BINUTILS = Path("/usr/src/binutils")
GOLD_PARTS = (
    "gold elfcpp include config config.* install-sh missing depcomp compile ylwrap mkinstalldirs "
    "test-driver bfd/development.sh bfd/version.m4"
).split()
GOLD_SOURCES = (
    "attributes binary common copy-relocs cref defstd descriptors dirsearch errors gc gold-threads "
    "int_encoding main mapfile nacl parameters target target-select timer workqueue"
).split()


def total_seconds(bench: Bench, database: Path, kind: str, name: str) -> float:
    rows = report(bench, "code", "--by", kind, database)
    return float(sum(row["total_ns"] for row in rows if row["name"].endswith(name))) / 1e9


def measure_planted(bench: Bench) -> None:
    run(bench, [SOURCES / "tests/workloads/plant", PLANT_SCALE])
    compile_it: Command = ["g++", "-O2", "-S", "planted.cc", "-o", "/dev/null"]
    removed: dict[str, list[float]] = {switch: [] for switch in PLANTED}
    # Each is removed from a file without the others, whose variation would swamp a small one.
    for _ in range(bench.rounds):
        for switch, differences in removed.items():
            alone = [*compile_it, *(f"-DNO_{other}" for other in PLANTED if other != switch)]
            differences.append(run(bench, alone).cpu - run(bench, [*alone, f"-DNO_{switch}"]).cpu)
    truth = {switch: median(differences) for switch, differences in removed.items()}
    table = bench.sheet.table("Planted costs, and the readings' distance from them", "Cost")
    for switch, differences in removed.items():
        table.put(switch.lower(), "Removing it saves", differences, seconds)
    for tracer in (DEFAULT, UNPRIVILEGED, CONFINED):
        read: dict[str, list[float]] = {switch: [] for switch in PLANTED}
        for _ in range(bench.rounds):
            database = trace(bench, tracer, compile_it).output
            for switch, times in read.items():
                times.append(total_seconds(bench, database, *PLANTED[switch]))
        for switch, times in read.items():
            errors = [abs(time / truth[switch] - 1) for time in times]
            table.put(switch.lower(), tracer.name, errors, percent, Target(0.25))
        order = sorted(read, key=lambda switch: median(read[switch]))
        ranks = zip(order, sorted(truth, key=lambda switch: truth[switch]))
        table.put("out of rank", tracer.name, [sum(a != b for a, b in ranks)], count, Target(0))


def without_probes(tracer: Tracer) -> Tracer:
    return replace(tracer, options=f"{tracer.options} --no-probes")


def measure_cost(bench: Bench) -> None:
    """A sampler's cost varies by more than the probes add, so CPU is compared without one."""
    table = bench.sheet.table("The probes on googletest, for a confined user", "Figure")
    alone, googletest = replace(CONFINED, options="-F 0"), Workload("compile")
    covered, added_cpu, added_bytes = [], [], []
    for _ in range(bench.rounds):
        off = build(bench, without_probes(alone), googletest)
        off_cpu = query(bench, off.output, "SELECT recorder_cpu_ns FROM run") / off.workload_cpu
        on = build(bench, alone, googletest)
        on_cpu = query(bench, on.output, "SELECT recorder_cpu_ns FROM run") / on.workload_cpu
        added_cpu.append((on_cpu - off_cpu) / 1e9)
        read = query(bench, on.output, "SELECT sum(cpu_ns) FROM code_samples WHERE stack_id")
        used = query(bench, on.output, "SELECT cpu_ns FROM tools WHERE tool = 'cc1plus'")
        covered.append(read / used)
        sampled = build(bench, without_probes(CONFINED), googletest)
        added_bytes.append((on.output_bytes - off.output_bytes) / sampled.output_bytes)
    table.put("cc1plus's CPU time with a reading", "Share", covered, percent, Target(0.9, True))
    table.put("added to the recorder's CPU", "Share", added_cpu, percent, Target(0.003))
    table.put("added to the file", "Share", added_bytes, percent, Target(0.2))


@dataclass(frozen=True)
class Project:
    name: str
    flags: list[str]
    sources: list[Path]

    def compiles(self, compiler: str, *more: str) -> Command:
        return [compiler, *self.flags, *more, "-c", *self.sources]


def googletest() -> Project:
    home = GOOGLETEST / "googletest"
    sources = [home / "src/gtest-all.cc", home / "src/gtest_main.cc", *home.glob("samples/*.cc")]
    return Project("googletest", ["-g", f"-I{home}", f"-I{home}/include"], sorted(sources))


def gold(bench: Bench) -> Project:
    home = bench.work / "gold-source"
    if not home.exists():
        archive = next(BINUTILS.glob("binutils-*.tar.xz"), None)
        if not archive:
            raise Failure("install Debian's package binutils-source")
        home.mkdir()
        unpack = "--strip-components=1 --wildcards --no-wildcards-match-slash -xf".split()
        run(bench, ["tar", "-C", home, *unpack, archive, *(f"*/{part}" for part in GOLD_PARTS)])
        run(bench, ["env", "-C", home / "gold", "./configure", "--disable-nls"])
    defines = ["-DHAVE_CONFIG_H", '-DLOCALEDIR="/"', '-DBINDIR="/"', '-DTOOLBINDIR="/"']
    includes = [f"-I{home}/{part}" for part in ("gold", "include", "elfcpp")]
    sources = [home / f"gold/{name}.cc" for name in GOLD_SOURCES]
    return Project("gold", ["-O2", *defines, '-DTOOLLIBDIR="/"', *includes], sources)


def cpu_without_and_with_pch(bench: Bench, project: Project) -> tuple[float, float]:
    """The two builds take turns file by file, so that a change in the machine's speed hits both."""
    before = 0.0
    after = run(bench, ["g++", *project.flags, "-x", "c++-header", "pch.h", "-o", "pch.h.gch"]).cpu
    for source in project.sources:
        one = replace(project, sources=[source])
        before += run(bench, one.compiles("g++")).cpu
        after += run(bench, one.compiles("g++", "-include", "pch.h", "-Werror=invalid-pch")).cpu
    return before, after


def follow_advice(bench: Bench, project: Project) -> tuple[float, float]:
    """The estimated gain of the first finding on headers and the real one, as shares of the CPU."""
    database = record(bench, project.name, project.compiles("g++"))
    findings = report(bench, "advice", database)
    finding: dict[str, Any] = next((row for row in findings if row["kind"] == "header"), {})
    if not finding.get("message", "").startswith("Precompile "):
        raise Failure(f"the first finding on the headers of {project.name} is not to precompile")
    names = finding["message"].removeprefix("Precompile ").removesuffix(".").split(", ")
    lines = [f"#include {name}\n" if name[0] == "<" else f'#include "{name}"\n' for name in names]
    (bench.work / "pch.h").write_text("".join(lines))
    before, after = cpu_without_and_with_pch(bench, project)
    # The compiles run one after another, so wall time at stake is CPU time.
    whole_ns = query(bench, database, "SELECT sum(cpu_ns) FROM processes")
    return finding["gain_ns"] / whole_ns, 1 - after / before


def measure_advice(bench: Bench) -> None:
    table = bench.sheet.table("CPU time saved by precompiling what the advice names", "Project")
    for project in (googletest(), gold(bench)):
        gains = [follow_advice(bench, project) for _ in range(bench.rounds)]
        table.put(project.name, "Estimated", [estimated for estimated, _ in gains], percent)
        table.put(project.name, "Real", [real for _, real in gains], percent)
        errors = [abs(estimated / real - 1) for estimated, real in gains]
        table.put(project.name, "Distance", errors, percent, Target(0.3))


def compare_with_clang(bench: Bench) -> None:
    """docs/code.md explains the differences."""
    if not shutil.which("clang++"):
        raise Failure("clang++ is missing")
    project = googletest()
    by_gcc = record(bench, "headers-gcc", project.compiles("g++"))
    by_clang = record(bench, "headers-clang", project.compiles("clang++", "-ftime-trace"))
    table = bench.sheet.table("googletest's ten dearest headers", "Header")
    for row in report(bench, "code", "--by", "header", "--limit", "10", by_gcc):
        parsing = query(bench, by_gcc, f"""
            SELECT sum(cpu_ns) FROM code_samples WHERE stack_id IN (
                SELECT stack_id FROM stack_frames WHERE function = '{row["name"]}'
                INTERSECT SELECT stack_id FROM stack_frames WHERE function = 'parsing')""")
        name = Path(row["name"]).name
        in_clang = total_seconds(bench, by_clang, "header", row["name"])
        table.put(name, "GCC", [row["total_ns"] / 1e9], seconds)
        table.put(name, "GCC, parsing only", [parsing / 1e9], seconds)
        table.put(name, "clang", [in_clang], seconds)


def measure_probes(bench: Bench) -> None:
    for measure in (measure_planted, measure_cost, measure_advice, compare_with_clang):
        with bench.sheet.attempt(measure.__name__.replace("_", " ")):
            measure(bench)
