"""What make, ninja and Cargo themselves say about why each step ran."""

import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

# A cause and the path that it is about. For `command` the path is "".
Root = tuple[str, str]
# By path: the date and the contents of each file before a build.
Snapshot = dict[str, tuple[int, bytes]]


@dataclass
class Step:
    """The reasons that a build system gave for one step."""

    own: set[Root] = field(default_factory=set)
    newer: set[str] = field(default_factory=set)


def absolute(directory: Path | str, name: str) -> str:
    return os.path.normpath(os.path.join(directory, name))


def roots_of(steps: dict[str, Step], output: str) -> set[Root]:
    """Follows the inputs that other steps made back to the reasons that began it."""
    roots: set[Root] = set()
    left, seen = [output], {output}
    while left:
        step = steps[left.pop()]
        roots |= step.own
        for path in step.newer - seen:
            seen.add(path)
            if path in steps:
                left.append(path)
            else:
                roots.add(("changed", path))
    return roots


def from_make(log: str, directory: Path, before: Snapshot) -> dict[str, Step]:
    """Reads `make -j1 --trace`. It keeps the targets that are files, and were written."""
    directories = [str(directory)]
    steps: dict[str, Step] = {}
    for line in log.splitlines():
        if found := re.match(r"\S*make\S*: Entering directory '(.*)'", line):
            directories.append(found[1])
        elif re.match(r"\S*make\S*: Leaving directory", line):
            directories.pop()
        elif found := re.match(r".*: (?:update )?target '(.*)' (?:due to: (.*)|does not)", line):
            target = absolute(directories[-1], found[1])
            if not os.path.isfile(target):
                continue
            step = Step()
            if target not in before:
                step.own.add(("missing", target))
            elif before[target][0] == os.stat(target).st_mtime_ns:
                continue
            else:
                step.newer = {absolute(directories[-1], name) for name in found[2].split()}
            steps.setdefault(target, step)
    return steps


def ninja_inputs(directory: Path, output: str) -> set[str]:
    """The inputs that ninja lists for an output, without the order-only ones."""

    def tool(name: str) -> list[str]:
        return subprocess.check_output(
            ["ninja", "-t", name, output], cwd=directory, text=True
        ).splitlines()

    query = "\n".join(tool("query")).split("  outputs:")[0].splitlines()
    names = [line[4:].removeprefix("| ") for line in query + tool("deps") if line[:4] == "    "]
    return {absolute(directory, name) for name in names if not name.startswith("||")}


def from_ninja(log: str, directory: Path, ran: list[str]) -> dict[str, Step]:
    """Reads `ninja -d explain`, which names no reason for a step whose input is out of date."""
    steps = {absolute(directory, output): Step() for output in ran}

    def step_of(name: str) -> Step:
        return steps.get(absolute(directory, name), Step())

    for line in log.splitlines():
        if found := re.search(r"explain: output (.*) doesn't exist", line):
            step_of(found[1]).own.add(("missing", absolute(directory, found[1])))
        elif found := re.search(r"explain: command line changed for (.*)", line):
            step_of(found[1]).own.add(("command", ""))
        elif found := re.search(r"(?:output|mtime of) (.*) older than .* input (.*) \(", line):
            step_of(found[1]).newer.add(absolute(directory, found[2]))
    for output in ran:
        step_of(output).newer |= ninja_inputs(directory, output) & steps.keys()
    return steps


def from_cargo(log: str) -> tuple[int, set[Root]]:
    """Reads the fingerprint log: the number of units that ran, and the reasons that began it.

    A `missing` may have no path. That of a build script's package is relative to the package.
    """
    roots: set[Root] = set()
    for line in log.splitlines():
        if found := re.search(r'dirty: .*ChangedFile .* stale: "(.*?)"', line):
            roots.add(("changed", os.path.normpath(found[1])))
        elif found := re.search(r'dirty: PrecalculatedComp.*new: "\S+ \((.*)\)"', line):
            roots.add(("changed", found[1]))
        elif found := re.search(r'dirty: .*FailedToReadMetadata . path: "(.*?)"', line):
            roots.add(("missing", found[1]))
        elif re.search(r"fingerprint error for|dirty: FsStatusOutdated\(Stale\)", line):
            roots.add(("missing", ""))
        elif re.search(r"dirty: (Rustflags|ProfileConfiguration|Features)Changed", line):
            roots.add(("command", ""))
    return len(re.findall(r"fingerprint (?:dirty|error) for", log)), roots
