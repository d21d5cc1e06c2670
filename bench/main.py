"""Measures stackpulse against its targets. Run it as root, on a quiet machine."""

import argparse
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from accounting import adopt_orphans
from compilers import measure_compilers
from estimates import measure_estimates
from figures import Sheet
from gate import measure_gate
from measure import SOURCES, Bench
from overhead import measure_build, measure_storm
from probes import measure_probes
from recorder import (
    measure_fairness, measure_growth, measure_kernel, measure_memory, measure_rate, measure_start,
)
from reports import measure_page, measure_reports, measure_scale

EXIT_MISSED = 3

SECTIONS: dict[str, tuple[str, Callable[[Bench], None]]] = {
    "start": ("recording `true`", measure_start),
    "storm": ("3,200 tiny processes under each tracer", measure_storm),
    "compile": ("googletest under each tracer", partial(measure_build, name="compile")),
    "autoconf": ("libiberty, with --files too", partial(measure_build, name="autoconf")),
    "fairness": ("the samples of a shell that forks", measure_fairness),
    "rate": ("two compiles at -F 32000", measure_rate),
    "growth": ("ten times the processes, threads, mappings, binaries and files", measure_growth),
    "memory": ("the recorder's memory on a run ten times as long", measure_memory),
    "reports": ("each report on the real workloads", measure_reports),
    "scale": ("each report on 1 million processes and 10 million samples", measure_scale),
    "page": ("the html page of 100,000 processes, in Chromium", measure_page),
    "compilers": ("phases against -ftime-report, and the diff of -O0 and -O2", measure_compilers),
    "estimates": ("--jobs and the gains of advice, against real builds", measure_estimates),
    "probes": ("planted costs, what the probes cost, and their advice followed", measure_probes),
    "gate": ("the false alarms and misses of `diff --fail-above`, on a busy machine", measure_gate),
    "kernel": ("a tinyconfig Linux, from the package linux-source; only by name", measure_kernel),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="make bench BENCH=",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="sections:\n"
        + "".join(f"  {name:<11}{what}\n" for name, (what, _) in SECTIONS.items())
        + f"\nIt exits {EXIT_MISSED} if a target is missed.",
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all but kernel")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each build (default 3)")
    parser.add_argument("--build", type=Path, default=Path("build"), help="where the programs are")
    parser.add_argument("--work", type=Path, help="keep sources and recordings here, and use again")
    parser.add_argument("--write", type=Path, metavar="PAGE", help="put the tables in this page")
    arguments = parser.parse_args()
    for name in set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section is called {name}: choose from {', '.join(SECTIONS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.write and not os.access(arguments.write, os.W_OK):
        parser.error(f"cannot write {arguments.write}")
    return arguments


def describe_run(rounds: int) -> str:
    system = os.uname()
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    release = ".".join(system.release.split(".")[:2])
    return (
        f"Measured with `--rounds {rounds}` on Linux {release}, with {os.cpu_count()} CPUs "
        f"({model[1] if model else system.machine}).\n"
    )


def write_block(page: Path, name: str, text: str) -> None:
    """Replaces what stands between a section's markers, if the page has them."""
    block = rf"(<!-- bench: {name} -->\n).*?(<!-- end -->)"
    old = page.read_text(encoding="utf-8")
    new = re.sub(block, lambda found: f"{found[1]}{text}\n{found[2]}", old, flags=re.S)
    page.write_text(new, encoding="utf-8")


def set_up(work: Path, build: Path) -> None:
    """Puts the programs where an unprivileged user can run them."""
    os.umask(0o022)
    os.environ["LC_ALL"] = "C"
    shutil.rmtree(work / "bin", ignore_errors=True)
    (work / "bin").mkdir(parents=True)
    work.chmod(0o777)
    programs = [*build.glob("stackpulse-*"), *build.glob("synthesize"), SOURCES / "bench/workload"]
    for program in programs:
        shutil.copy(program, work / "bin")
    adopt_orphans()


def main() -> int:
    arguments = parse_arguments()
    start, sheet, described = time.monotonic(), Sheet(), describe_run(arguments.rounds)
    print(described)
    if arguments.write and not arguments.sections:
        write_block(arguments.write, "run", described)
    with tempfile.TemporaryDirectory(prefix="stackpulse-bench-") as temporary:
        bench = Bench((arguments.work or Path(temporary)).resolve(), arguments.rounds, sheet)
        set_up(bench.work, arguments.build)
        for name in arguments.sections or [name for name in SECTIONS if name != "kernel"]:
            print(f"# {name}, {time.monotonic() - start:.0f} s in\n", flush=True)
            text = sheet.section(name, partial(SECTIONS[name][1], bench))
            print(text, flush=True)
            if arguments.write:
                # A section that is run alone says so itself, since the page's other figures stay.
                own_line = f"\n{described}" if arguments.sections else ""
                write_block(arguments.write, name, text + own_line)
    sheet.close(time.monotonic() - start)
    return EXIT_MISSED if sheet.missed else 0


if __name__ == "__main__":
    sys.exit(main())
