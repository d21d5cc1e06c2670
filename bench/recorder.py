"""The recorder on its own: its start, its fairness, and how it holds up under larger jobs."""

import time
from dataclasses import replace

from figures import Target, count, megabytes, microseconds, percent, ratio, seconds
from measure import Bench, query, run
from overhead import MEMORY_TARGET, cost_of_sample
from tracers import BPF, CONFINED, CONTAINER, DEFAULT, PERF, PROC, PTRACE, STRACE, UNPRIVILEGED
from workloads import Workload, build, trace

# Each has its pause in seconds, and its runs in a round. A second after the last perf event closes,
# the kernel switches off code that is slow to switch on.
START_COLUMNS = [("After a pause", 1.1, 3), ("At once again", 0, 9)]

# A script that works a little between forks, as configure does. It is not the recorded command.
FORKING_SCRIPT = "for i in {1..1500}; do for ((j = 0; j < 200; j++)); do :; done; /bin/true; done"

# What the samples of some processes weigh, over the CPU time that may be sampled.
SAMPLED_SHARE = """
SELECT 1.0 * (SELECT sum(weight) FROM samples JOIN processes ON id = process_id WHERE {0}) /
    sum(iif(kernel_sampled OR sampler = 'ptrace', cpu_ns, user_ns))
FROM processes, run WHERE {0}
"""

MERGED_PERIODS = """
SELECT max(0, 1 - count(*) * 1e9 / frequency_hz / sum(weight)) FROM samples, run
"""

# The smaller size of each job of bench/growth.c.
GROWTH_SIZES = {"processes": 400, "threads": 400, "mappings": 2000, "binaries": 100, "files": 3000}


def measure_start(bench: Bench) -> None:
    table = bench.sheet.table("Wall time of recording `true`", "Tracer")
    for tracer in (BPF, PTRACE, PROC, CONFINED, PERF, STRACE):
        ours = tracer.options is not None
        with table.attempt(tracer.name):
            for column, pause, times in START_COLUMNS:
                walls = []
                for _ in range(times * bench.rounds if ours else bench.rounds):
                    command = [*tracer.command(bench, bench.work / "start.db"), "true"]
                    time.sleep(pause)
                    walls.append(run(bench, command).wall)
                table.put(tracer.name, column, walls, seconds, Target(0.04) if ours else None)


def measure_fairness(bench: Bench) -> None:
    table = bench.sheet.table("The share of its CPU time that a process's samples weigh", "Tracer")
    for tracer in (BPF, PTRACE, UNPRIVILEGED, CONTAINER):
        with table.attempt(tracer.name):
            shares: dict[int, list[float]] = {1: [], 2: []}
            for _ in range(bench.rounds + 2):
                database = trace(bench, tracer, ["bash", "-c", FORKING_SCRIPT]).output
                for depth, values in shares.items():
                    values.append(query(bench, database, SAMPLED_SHARE.format(f"depth = {depth}")))
            table.put(tracer.name, "The shell", shares[1], percent, Target(0.9, at_least=True))
            table.put(tracer.name, "Its children, under 1 ms each", shares[2], percent)


def measure_rate(bench: Bench) -> None:
    table = bench.sheet.table("Two compiles at `-F 32000`", "Tracer")
    for tracer in (BPF, PTRACE):
        with table.attempt(tracer.name):
            fast = replace(tracer, options=f"{tracer.options} -F 32000")
            results, merged = [], []
            for _ in range(bench.rounds):
                results.append(build(bench, fast, Workload("pair")))
                merged.append(query(bench, results[-1].output, MERGED_PERIODS))
            lost = [each.lost / (each.lost + each.samples) for each in results]
            costs = [cost_of_sample(each) for each in results]
            peaks = [each.run.tracer_peak_bytes for each in results]
            table.put(tracer.name, "Samples", [each.samples for each in results], count)
            table.put(tracer.name, "Lost", lost, percent, Target(0.001))
            table.put(tracer.name, "Merged by the kernel", merged, percent)
            table.put(tracer.name, "CPU for each sample", costs, microseconds, Target(5e-6))
            table.put(tracer.name, "Peak memory", peaks, megabytes)


def measure_growth(bench: Bench) -> None:
    table = bench.sheet.table("The recorder's CPU on a job, and on ten times as much", "Job")
    program = bench.compiled("bench/growth.c")
    for job, size in GROWTH_SIZES.items():
        row = f"{size:,} {job}"
        with table.attempt(row):
            for tracer in (BPF, CONFINED):
                if job == "files":
                    tracer = replace(tracer, options=f"{tracer.options} --files")
                small, large = (
                    trace(bench, tracer, [program, job, str(amount)]).tracer_cpu
                    for amount in (size, 10 * size)
                )
                table.put(row, tracer.name, [small], seconds)
                table.put(row, f"{tracer.name}, growth", [large / small], ratio, Target(10))


def measure_memory(bench: Bench) -> None:
    table = bench.sheet.table("The recorder's peak memory on a longer build", "Workload")
    once, ten_times = (
        build(bench, DEFAULT, Workload("objects", times=times)).run.tracer_peak_bytes
        for times in (1, 10)
    )
    table.put("objects", "Once", [once], megabytes)
    table.put("objects", "Ten times over", [ten_times], megabytes, MEMORY_TARGET)
    table.put("objects", "Growth", [ten_times / once], ratio, Target(1.25))


def measure_kernel(bench: Bench) -> None:
    table = bench.sheet.table("Linux, with tinyconfig", "Figure")
    result = build(bench, DEFAULT, Workload("kernel"))
    database = result.output
    unnamed = query(bench, database, "SELECT count(*) FROM execs WHERE argv IS NULL")
    for name, value, unit, target in [
        ("Wall time", result.run.wall, seconds, None),
        ("Recorder's CPU", result.tracer_cpu / result.workload_cpu, percent, None),
        ("After the exit", result.tail, seconds, None),
        ("Peak memory", result.run.tracer_peak_bytes, megabytes, MEMORY_TARGET),
        ("Size", result.output_bytes, megabytes, None),
        ("Processes", query(bench, database, "SELECT count(*) FROM processes"), count, None),
        ("Samples", result.samples, count, None),
        ("Records lost", result.lost, count, Target(0)),
        ("Command lines missing", unnamed, count, Target(0)),
    ]:
        table.put(name, "Measured", [value], unit, target)
