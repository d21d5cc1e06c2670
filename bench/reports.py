"""How fast the readers are, on real and on huge recordings, and how well they predict."""

import os
import select
import subprocess
import termios
import time
from pathlib import Path

from figures import Failure, Table, Target, megabytes, seconds
from measure import SOURCES, Bench, Command, run
from workloads import Workload, recording

REAL_WORKLOADS = ["compile", "autoconf"]

# Each report, with the seconds that it may take on the synthetic recording: what the first release
# took, and for the exports its CPU time. DB stands for the recording, which comes last in any case.
REPORTS = {
    "profile": 3.1,
    "profile --tree": 3.1,
    "profile --callers main": 3.1,
    "profile --by line": 3.1,
    "profile --wall": 3.1,
    "phases": 1.6,
    "sources": 2.6,
    "diff DB": 5.0,
    "timeline": 0.5,
    "critical-path": 1.6,
    "memory": 0.8,
    "advice": 2.6,
    "export --format svg": 2.4,
    "export --format compile-commands": 5.6,
    "export --format folded": 7.2,
    "export --format perfetto": 8.4,
    "export --format pprof": 12.6,
    "export --format csv --view functions": 4.3,
}
FILE_REPORTS = {"files": 2.7, "critical-path": 5.0}


def analyze(bench: Bench, report: str, database: Path) -> Command:
    words: Command = [database if word == "DB" else word for word in report.split()]
    return [bench.program("stackpulse-analyze"), *words, database]


def page_of(bench: Bench, database: Path) -> Path:
    page = bench.work / "page.html"
    run(bench, [bench.program("stackpulse-analyze"), "html", "-o", page, database])
    return page


def measure_reports(bench: Bench) -> None:
    table = bench.sheet.table("Wall time on the real builds", "Report")
    databases = {name: recording(bench, Workload(name)) for name in REAL_WORKLOADS}
    for report in [*REPORTS, "code"]:
        with table.attempt(f"`{report}`"):
            for name, database in databases.items():
                command = analyze(bench, report, database)
                walls = [run(bench, command, keep_output=False).wall for _ in range(bench.rounds)]
                table.put(f"`{report}`", name, walls, seconds, Target(0.5))
    for name, database in databases.items():
        size = page_of(bench, database).stat().st_size
        table.put("The size of the `html` page", name, [size], megabytes, Target(3e6))


def synthetic(bench: Bench, processes: int, samples: int, *options: str) -> Path:
    database = bench.work / f"synthetic-{processes}-{samples}{''.join(options)}.db"
    if not database.exists():
        sizes = [f"--processes={processes}", f"--samples={samples}"]
        run(bench, [bench.program("synthesize"), *sizes, *options, database])
        os.sync()
    return database


def first_screen(bench: Bench, database: Path) -> float:
    """Seconds until the browser has drawn its screen, down to the footer."""
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    start, drawn = time.monotonic(), b""
    with open(screen, "r+b", buffering=0) as user, subprocess.Popen(
        analyze(bench, "browse", database),
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
    ) as browser:
        try:
            while b"quit" not in drawn:
                if browser.poll() is not None or time.monotonic() - start > 60:
                    raise Failure(f"browse drew no screen: {drawn[-200:]!r}")
                if select.select([user], [], [], 0.1)[0]:
                    drawn += user.read(65536)
            return time.monotonic() - start
        finally:
            browser.kill()
            os.close(terminal)


def measure_at_scale(bench: Bench, table: Table, reports: dict[str, float], database: Path) -> None:
    """Each runs once: these take seconds, and swing little."""
    for report, limit in reports.items():
        with table.attempt(f"`{report}`"):
            result = run(bench, analyze(bench, report, database), keep_output=False)
            table.put(f"`{report}`", "Wall time", [result.wall], seconds, Target(limit))
            table.put(f"`{report}`", "Peak memory", [result.peak_bytes], megabytes, Target(1e9))


def measure_scale(bench: Bench) -> None:
    table = bench.sheet.table("On 1 million processes and 10 million samples", "Report")
    huge, rounds = synthetic(bench, 1_000_000, 10_000_000), range(bench.rounds)
    with table.attempt(row := "`stackpulse-tree --summary`"):
        command: Command = [bench.program("stackpulse-tree"), "--summary", huge]
        table.put(row, "Wall time", [run(bench, command).wall for _ in rounds], seconds, Target(1))
    with table.attempt(row := "`browse`, to its first screen"):
        table.put(row, "Wall time", [first_screen(bench, huge) for _ in rounds], seconds, Target(1))
    measure_at_scale(bench, table, REPORTS, huge)

    table = bench.sheet.table("With `--files`, and 1 million samples", "Report")
    measure_at_scale(bench, table, FILE_REPORTS, synthetic(bench, 1_000_000, 1_000_000, "--files"))


def measure_page(bench: Bench) -> None:
    table = bench.sheet.table("The `html` page, in headless Chromium with no GPU", "Processes")
    page = page_of(bench, synthetic(bench, 100_000, 1_000_000))
    script = SOURCES / "tests/page/measure.js"
    table.put("100,000", "Size", [page.stat().st_size], megabytes)
    runs = [run(bench, ["node", script, page]).output.read_text() for _ in range(bench.rounds)]
    printed = [dict(line.split() for line in output.splitlines()) for output in runs]
    for name, key, target in [
        ("Opening", "open_ms", Target(2)),
        ("A frame while panning", "pan_frame_ms", None),
    ]:
        table.put("100,000", name, [float(each[key]) / 1000 for each in printed], seconds, target)
