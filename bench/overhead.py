"""What recording costs a build, under each capture and under the tools that users know."""

from collections.abc import Callable

from figures import (
    Table, Target, Unit, count, fraction, megabytes, microseconds, percent, ratio, seconds,
)
from measure import Bench, query, run
from tracers import (
    BPF, BPF_FILES, COMPRESSED, CONTAINER, CONTAINER_UNTRACED, PERF, PROC, PTRACE, PTRACE_FILES,
    STRACE, UNTRACED, Tracer,
)
from workloads import Result, Workload, build, recording_path

ROWS = [
    UNTRACED, BPF, PTRACE, PROC, BPF_FILES, PTRACE_FILES, COMPRESSED, CONTAINER_UNTRACED, CONTAINER,
    PERF, STRACE,
]
# The order of a round, in which those with targets run next to what they are compared with.
ORDER = [PERF, STRACE, PROC, PTRACE, UNTRACED, BPF, BPF_FILES, PTRACE_FILES]
ORDER += [CONTAINER_UNTRACED, CONTAINER, COMPRESSED]
LEFT_OUT = {
    "compile": [BPF_FILES, PTRACE_FILES],
    "autoconf": [COMPRESSED],
    "storm": [BPF_FILES, PTRACE_FILES, COMPRESSED],
}

WALL_TARGETS = {
    "compile": dict.fromkeys([BPF, PTRACE, PROC, CONTAINER], Target(1.04)),
    "storm": {BPF: Target(1.15), PTRACE: Target(1.5), CONTAINER: Target(1.5)},
}
CPU_TARGETS = {
    "compile": dict.fromkeys([BPF, PTRACE, PROC, CONTAINER], Target(0.015)),
    "autoconf": {BPF: Target(0.02), PTRACE: Target(0.035), CONTAINER: Target(0.035)},
}
SIZE_TARGETS = dict.fromkeys([BPF, COMPRESSED], Target(1 / 500))
TAIL_TARGET = Target(0.3)
MEMORY_TARGET = Target(200e6)
FILES_TARGET = Target(1.05)

COMPLETE_STACKS = """
SELECT avg(stack_end = 'complete') FROM samples WHERE stack_end != 'kernel'
"""


class Contest:
    """One workload under every tracer, in rounds, so that each run has a neighbour in time."""

    def __init__(self, bench: Bench, workload: Workload) -> None:
        self.bench = bench
        self.workload = workload
        self.results: dict[Tracer, list[Result]] = {
            tracer: [] for tracer in ROWS if tracer not in LEFT_OUT[workload.name]
        }
        self.complete: dict[Tracer, float] = {}

    def enter(self, tracer: Tracer) -> None:
        result = build(self.bench, tracer, self.workload)
        self.results[tracer].append(result)
        if tracer.options is not None and tracer not in self.complete:
            self.complete[tracer] = query(self.bench, result.output, COMPLETE_STACKS)
        if tracer == BPF:
            result.output.replace(recording_path(self.bench, self.workload))
        if tracer == PERF and self.workload.name != "storm":
            result.output.replace(self.bench.work / "perf.data")

    def play(self, rounds: int, extra_rounds: int = 0) -> None:
        """The extra rounds leave out the tracers that have no target."""
        for number in range(rounds + extra_rounds):
            # Turning the order round cancels a steady drift in the machine's speed.
            for tracer in ORDER[:: -1 if number % 2 else 1]:
                if number >= rounds and tracer in (PERF, STRACE, PROC):
                    continue
                # One that has failed is not tried again.
                if tracer in self.results and len(self.results[tracer]) == number:
                    with self.bench.sheet.attempt(f"{self.workload.name}: {tracer.name}"):
                        self.enter(tracer)

    def table(self, title: str) -> Table:
        table = self.bench.sheet.table(title, "Tracer")
        table.rows = {tracer.name: {} for tracer, runs in self.results.items() if not runs}
        return table

    def show(
        self,
        table: Table,
        tracer: Tracer,
        column: str,
        value: Callable[[Result], float],
        unit: Unit,
        target: Target | None = None,
        over: Tracer | None = None,
    ) -> None:
        """Shows a figure, divided by that of the tracer `over` in the same round."""
        values = [value(result) for result in self.results[tracer]]
        if over:
            values = [own / value(other) for own, other in zip(values, self.results[over])]
        if values:
            table.put(tracer.name, column, values, unit, target)


def wall(result: Result) -> float:
    return result.run.wall


def size(result: Result) -> float:
    return result.output_bytes


def tracer_share(result: Result) -> float:
    return result.tracer_cpu / result.workload_cpu


def cost_of_sample(result: Result) -> float:
    return result.tracer_cpu / result.samples


def show_times(contest: Contest, table: Table, tracer: Tracer) -> None:
    name, show = contest.workload.name, contest.show
    baseline = CONTAINER_UNTRACED if tracer.beside_neighbour else UNTRACED
    if tracer == baseline:
        show(table, tracer, "Wall time", wall, seconds)
        show(table, tracer, "All CPU", lambda it: it.run.cpu, seconds)
        return
    wall_target = WALL_TARGETS.get(name, {}).get(tracer)
    cpu_target = CPU_TARGETS.get(name, {}).get(tracer)
    show(table, tracer, "Wall time", wall, ratio, wall_target, baseline)
    show(table, tracer, "All CPU", lambda it: it.run.cpu, ratio, over=baseline)
    show(table, tracer, "Tracer's CPU", tracer_share, percent, cpu_target)
    if tracer in (BPF, BPF_FILES):
        show(table, tracer, "In BPF", lambda it: it.run.bpf_cpu / it.workload_cpu, percent)
    if name == "compile" and tracer.options is not None:
        show(table, tracer, "For each sample", cost_of_sample, microseconds)
    if tracer == BPF_FILES:
        show(table, tracer, "Wall time over `bpf`", wall, ratio, FILES_TARGET, BPF)


def show_output(contest: Contest, table: Table, tracer: Tracer) -> None:
    ours, show = tracer.options is not None, contest.show
    show(table, tracer, "Peak memory", lambda it: it.run.tracer_peak_bytes, megabytes,
         MEMORY_TARGET if ours else None)
    show(table, tracer, "After the exit", lambda it: it.tail, seconds,
         TAIL_TARGET if ours else None)
    show(table, tracer, "Size", size, megabytes)
    if ours:
        show(table, tracer, "Over perf.data", size, fraction, SIZE_TARGETS.get(tracer), PERF)
        show(table, tracer, "Lost", lambda it: it.lost, count, Target(0))
    if tracer in contest.complete:
        table.put(tracer.name, "Complete stacks", [contest.complete[tracer]], percent)


def show_perf_report(bench: Bench, table: Table) -> None:
    """perf has unwound nothing yet, so this is part of its cost."""
    with table.attempt("`perf report`"):
        report = run(bench, "perf report --stdio --no-inline -i perf.data".split())
        table.put("`perf report`", "Peak memory", [report.peak_bytes], megabytes)
        table.put("`perf report`", "After the exit", [report.wall], seconds)
    (bench.work / "perf.data").unlink(missing_ok=True)


def measure_build(bench: Bench, name: str) -> None:
    contest = Contest(bench, Workload(name))
    contest.play(bench.rounds)
    times, output = contest.table(f"Time on {name}"), contest.table(f"Memory and output on {name}")
    for tracer in contest.results:
        show_times(contest, times, tracer)
        if tracer not in (UNTRACED, CONTAINER_UNTRACED):
            show_output(contest, output, tracer)
    show_perf_report(bench, output)


def measure_storm(bench: Bench) -> None:
    """It is short and swings more, so it gets more rounds."""
    for jobs in (2, 16):
        contest = Contest(bench, Workload("storm", jobs))
        contest.play(bench.rounds, extra_rounds=2)
        table = contest.table(f"Time on the storm, {jobs} at once")
        for tracer in contest.results:
            show_times(contest, table, tracer)
