"""The ways in which the benchmark runs a workload: under which tracer, as whom, and beside what."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from measure import Bench, Command

NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups env HOME=/nonexistent".split()
PEERS = {
    "perf": "perf record -q -F 999 -e cpu-clock --call-graph dwarf,65528 --no-buildid-cache -o",
    "strace": "strace -f --seccomp-bpf -e trace=%process -o",
}


@dataclass(frozen=True)
class Tracer:
    name: str
    options: str | None = None  # of stackpulse-run; None for a peer, or for no tracer at all
    unprivileged: bool = False
    confined: bool = False  # perf and BPF are denied
    beside_neighbour: bool = False
    suffix: str = ".db"

    def command(self, bench: Bench, output: Path) -> Command:
        """What goes before the workload's command. Removes the output of an earlier run."""
        words: list[str | Path] = [*NOBODY] if self.unprivileged and not os.geteuid() else []
        output.unlink(missing_ok=True)
        if self.confined:
            words += [bench.compiled("tests/workloads/deny.c"), "perf_event_open,bpf"]
        if self.options is not None:
            recorder = bench.program("stackpulse-run")
            words += [recorder, "-q", "-o", output, *self.options.split(), "--"]
        elif self.name in PEERS:
            words += [*PEERS[self.name].split(), output, "--"]
        return words

    @contextmanager
    def surroundings(self) -> Iterator[None]:
        if not self.beside_neighbour:
            yield
            return
        with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as neighbour:
            try:
                yield
            finally:
                neighbour.kill()


UNTRACED = Tracer("untraced")
DEFAULT = Tracer("stackpulse-run", "")
BPF = Tracer("`bpf`", "--capture bpf")
PTRACE = Tracer("`ptrace`", "--capture ptrace")
PROC = Tracer("`proc`", "--capture proc")
BPF_FILES = Tracer("`bpf --files`", "--capture bpf --files")
PTRACE_FILES = Tracer("`ptrace --files`", "--capture ptrace --files")
COMPRESSED = Tracer("`bpf`, as `.zst`", "--capture bpf", suffix=".db.zst")
UNPRIVILEGED = Tracer("unprivileged", "", unprivileged=True)
CONFINED = Tracer("confined", "", unprivileged=True, confined=True)
CONTAINER = Tracer("container", "", True, True, beside_neighbour=True)
CONTAINER_UNTRACED = Tracer("container, untraced", None, True, True, beside_neighbour=True)
PERF = Tracer("perf")
STRACE = Tracer("strace")
