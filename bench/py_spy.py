"""Compares `code --by script` with py-spy, on the set-up of a Meson project."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import Command

FUNCTIONS = 10
MOST_POINTS = 3
PY_SPY_HZ = "250"

# A function is its file and its first line, since py-spy does not qualify names.
Function = tuple[str, int]


def set_up(profiler: Command, project: list[str], work: Path) -> None:
    """py-spy must be given the interpreter, and not a script that names it."""
    meson = shutil.which("meson") or sys.exit("meson is missing")
    python = Path(meson).read_text().splitlines()[0].removeprefix("#!").split()
    shutil.rmtree(work / "build", ignore_errors=True)
    subprocess.run([*profiler, "--", *python, meson, "setup", work / "build", *project],
                   stdout=subprocess.DEVNULL, check=False)
    if not (work / "build/build.ninja").exists():
        sys.exit("meson setup failed")


def by_stackpulse(build: Path, project: list[str], work: Path) -> Counter[Function]:
    set_up([build / "stackpulse-run", "-q", "-F", "0", "-o", work / "run.db"], project, work)
    report: Command = [build / "stackpulse-analyze", "code", "--by=script", "--format=json",
                       "--limit=0", "--match=meson setup", work / "run.db"]
    times: Counter[Function] = Counter()
    for row in json.loads(subprocess.check_output(report)):
        times[row["file"], row["line"]] += row["self_ns"]
    return times


def by_py_spy(py_spy: Path, project: list[str], work: Path) -> Counter[Function]:
    set_up([py_spy, "record", "--rate", PY_SPY_HZ, "--function", "--full-filenames",
            "--format", "raw", "-o", work / "stacks"], project, work)
    samples: Counter[Function] = Counter()
    for stack in (work / "stacks").read_text().splitlines():
        if leaf := re.search(r"\(([^;()]*):(\d+)\) (\d+)$", stack):
            samples[leaf[1], int(leaf[2])] += int(leaf[3])
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--py-spy", type=Path, default=Path("py-spy"))
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("project", nargs="+", help="its directory, and options for meson setup")
    options = parser.parse_args()
    ours: Counter[Function] = Counter()
    theirs: Counter[Function] = Counter()
    with tempfile.TemporaryDirectory() as work:
        for _ in range(options.rounds):
            ours += by_stackpulse(options.build, options.project, Path(work))
            theirs += by_py_spy(options.py_spy, options.project, Path(work))
    dearest = dict.fromkeys(function for profile in (theirs, ours)
                            for function, _ in profile.most_common(FUNCTIONS))
    widest = 0.0
    print("stackpulse  py-spy  function")
    for file, line in dearest:
        our, their = (100 * profile[file, line] / profile.total() for profile in (ours, theirs))
        widest = max(widest, abs(our - their))
        print(f"{our:9.1f}% {their:6.1f}%  {file}:{line}")
    print(f"The widest gap is {widest:.1f} points, and may be {MOST_POINTS}.")
    sys.exit(widest > MOST_POINTS)


if __name__ == "__main__":
    main()
