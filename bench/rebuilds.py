"""Checks `stackpulse-analyze why` against the build systems' own explanations.

A project is built once. Each round then makes one change, picked at random, and records a build in
which the build system also explains itself. It fails unless 95% of the steps get a root cause that
the build system gave, and none gets another.
"""

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import rebuild_oracles as oracles
from rebuild_oracles import Root, Snapshot

SOURCES = (".c", ".cc", ".h", ".rs", ".in")
PRODUCTS = (".o", ".lo", ".a", ".la", ".rlib")
PRIVATE = {"incremental", ".libs"}  # rustc and libtool cannot replace what is deleted there
NEEDED_SHARE = 0.95
TICK_S = 0.02  # files that are written this far apart have different dates
COMMANDS = {
    "make": ["make", "-j1", "--trace", "-w"],
    "ninja": ["ninja", "-j2", "-d", "explain"],
    "cargo": ["cargo", "build", "-j2", "--offline"],
}
CARGO_LOG = {"CARGO_LOG": "cargo::core::compiler::fingerprint=info"}


def files_of(directory: Path) -> list[Path]:
    return sorted(
        path
        for path in directory.rglob("*")
        if path.is_file() and not path.is_symlink() and not PRIVATE.intersection(path.parts)
    )


def snapshot(directory: Path) -> Snapshot:
    return {
        str(path): (path.stat().st_mtime_ns, path.read_bytes() if path.suffix in SOURCES else b"")
        for path in directory.rglob("*")
        if path.is_file()
    }


class Check:
    """One project, and the count of its steps by how they were judged."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.directory: Path = options.directory.resolve()
        self.recording = self.directory / "why.db"
        self.random = random.Random(options.seed)
        self.counts: Counter[str] = Counter()

    def build(self) -> str:
        recorder = ["stackpulse-run", "-q", "-o", str(self.recording), *self.options.recorder]
        done = subprocess.run(
            [*recorder, "--", *COMMANDS[self.options.system]],
            cwd=self.directory,
            env={**os.environ, **CARGO_LOG, "LC_ALL": "C"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode:
            sys.exit(f"{done.stdout}\nthe build failed")
        return done.stdout

    def why(self, *arguments: str) -> Any:
        done = subprocess.run(
            ["stackpulse-analyze", "why", "--format", "json", *arguments, str(self.recording)],
            capture_output=True,
        )
        return json.loads(done.stdout or "[]")

    def change(self, number: int, sources: list[Path]) -> str:
        kinds = ["edit", "touch", "delete"] + ["flags"] * bool(self.options.flags)
        kind = kinds[number % len(kinds)]
        products = [path for path in files_of(self.directory) if path.suffix in PRODUCTS]
        path = self.random.choice(products if kind == "delete" else sources)
        if kind == "flags":
            command: str = self.options.flags.replace("@", str(number))
            subprocess.run(command, shell=True, cwd=self.directory, check=True, capture_output=True)
            return command
        if kind == "delete":
            path.unlink()
        elif kind == "touch":
            path.touch()
        else:
            with path.open("a") as file:
                file.write(f"/* {number} */\n")
        return f"{kind} {path}"

    def count(self, what: str, row: Any, truth: set[Root], steps: int) -> None:
        cause, path = row["cause"], row["path"] or ""
        agrees = any(
            cause == true_cause and (path == true_path or path.endswith("/" + true_path))
            for true_cause, true_path in truth
        )
        verdict = "same" if agrees or (cause, "") in truth else "wrong"
        self.counts["unknown" if cause == "unknown" else verdict] += steps
        if verdict != "same":
            print(f"  {what}: {cause} {path}, but the build system says {sorted(truth)}")

    def compare_outputs(self, steps: dict[str, oracles.Step], before: Snapshot) -> None:
        for output in steps:
            chain = self.why("--file", output) or [{"cause": "unknown", "path": None}]
            truth = oracles.roots_of(steps, output)
            for row in chain:
                if row["cause"] == "same-bytes":
                    if before[row["path"]][1] != Path(row["path"]).read_bytes():
                        truth = set()
            self.count(output, chain[0], truth, 1)

    def compare_totals(self, units: int, truth: set[Root]) -> None:
        rows = self.why()
        for row in rows:
            self.count(f"{row['steps']} steps", row, truth, row["steps"])
        self.counts["unknown"] += max(units - sum(row["steps"] for row in rows), 0)

    def ninja_log(self) -> list[str]:
        return (self.directory / ".ninja_log").read_text().splitlines()

    def round(self) -> None:
        before = snapshot(self.directory)
        logged = set(self.ninja_log()) if self.options.system == "ninja" else set()
        log = self.build()
        if self.options.system == "make":
            self.compare_outputs(oracles.from_make(log, self.directory, before), before)
        elif self.options.system == "ninja":
            ran = [line.split("\t")[3] for line in self.ninja_log() if line not in logged]
            self.compare_outputs(oracles.from_ninja(log, self.directory, ran), before)
        else:
            self.compare_totals(*oracles.from_cargo(log))

    def run(self) -> bool:
        sources = [
            path
            for path in files_of(self.directory)
            if any(path.match(pattern) for pattern in self.options.sources)
        ]
        self.build()
        for number in range(self.options.rounds):
            time.sleep(TICK_S)
            print(self.change(number, sources), flush=True)
            time.sleep(TICK_S)
            self.round()
        same, steps = self.counts["same"], self.counts.total()
        print(
            f"{self.directory.name}: {steps} steps, {same} with the same root cause, "
            f"{self.counts['unknown']} unknown, {self.counts['wrong']} wrong"
        )
        return steps > 0 and same >= NEEDED_SHARE * steps and not self.counts["wrong"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=COMMANDS)
    parser.add_argument("directory", type=Path, help="holds the sources and the build")
    parser.add_argument("sources", nargs="+", help="patterns for the files to edit and touch")
    parser.add_argument("--flags", help="a shell command that changes flags; @ is a new number")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--recorder", type=shlex.split, default=[], help="stackpulse-run's options")
    sys.exit(not Check(parser.parse_args()).run())


if __name__ == "__main__":
    main()
