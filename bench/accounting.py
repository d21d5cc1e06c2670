"""Watches a tracer from outside: its processes, their memory, and its BPF programs."""

import ctypes
import os
import re
import struct
from contextlib import ExitStack, suppress
from pathlib import Path

TRACERS = ("stackpulse-run", "perf", "strace")

PR_SET_CHILD_SUBREAPER = 36
BPF_CALL_NUMBERS = {"x86_64": 321, "aarch64": 280}
BPF_PROG_GET_FD_BY_ID = 13
BPF_ENABLE_STATS = 32

libc = ctypes.CDLL(None)


def adopt_orphans() -> None:
    """From now on, a process that a tracer leaves behind can be waited for, and so counted."""
    libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def bpf(command: int, argument: int) -> int:
    """Returns a descriptor, or -1."""
    attributes = struct.pack("I", argument)
    number = BPF_CALL_NUMBERS[os.uname().machine]
    return int(libc.syscall(number, command, attributes, len(attributes)))


def read(path: Path) -> str:
    """What procfs describes may be gone at any moment."""
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def number_in(path: Path, key: str) -> int:
    found = re.search(rf"^{key}:\s*(\d+)", read(path), re.M)
    return int(found[1]) if found else 0


def tracers_below(pid: int) -> list[int]:
    found = []
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in map(int, read(children).split()):
                with suppress(OSError):
                    if Path(f"/proc/{child}/exe").readlink().name.startswith(TRACERS):
                        found += [child, *tracers_below(child)]
    return found


class TracerWatch(ExitStack):
    """Call `look` now and then while the tracer runs."""

    def __init__(self) -> None:
        super().__init__()
        self.pids: set[int] = set()
        self.peak_bytes = 0
        self.programs: dict[int, int] = {}  # our descriptors of its BPF programs, by id
        # The kernel times BPF programs for as long as this is open.
        self.keep(bpf(BPF_ENABLE_STATS, 0))

    def keep(self, fd: int) -> int:
        if fd >= 0:
            self.callback(os.close, fd)
        return fd

    def look(self, for_programs: bool) -> None:
        pids = tracers_below(os.getpid())
        self.pids.update(pids)
        peaks_kib = [number_in(Path(f"/proc/{pid}/status"), "VmHWM") for pid in pids]
        self.peak_bytes = max(self.peak_bytes, 1024 * sum(peaks_kib))
        for pid in pids if for_programs else []:
            with suppress(OSError):
                for info in Path(f"/proc/{pid}/fdinfo").iterdir():
                    program = number_in(info, "prog_id")
                    if program and program not in self.programs:
                        self.programs[program] = self.keep(bpf(BPF_PROG_GET_FD_BY_ID, program))

    def bpf_seconds(self) -> float:
        infos = [Path(f"/proc/self/fdinfo/{fd}") for fd in self.programs.values()]
        return sum(number_in(info, "run_time_ns") for info in infos) / 1e9

    def reap_orphans(self) -> float:
        """Waits for those of its processes that it did not, and returns their CPU time."""
        cpu = 0.0
        for pid in self.pids:
            with suppress(ChildProcessError):
                usage = os.wait4(pid, 0)[2]
                cpu += usage.ru_utime + usage.ru_stime
        return cpu
