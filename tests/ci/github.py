"""A mock of GitHub's runner, with as much as action.yml uses.

github.py run ACTION_DIRECTORY [INPUT=VALUE...]   runs it, keeping its state in ./runner
github.py workflow ACTION_DIRECTORY               prints its steps as a workflow, for actionlint
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

Step = dict[str, Any]

RUNNER = Path("runner").resolve()


class Job:
    def __init__(self, action: Path, inputs: dict[str, str]) -> None:
        caches = RUNNER / "caches"
        caches.mkdir(parents=True, exist_ok=True)
        for name in "temp", "artifacts":
            shutil.rmtree(RUNNER / name, ignore_errors=True)
            (RUNNER / name).mkdir()
        self.status = 0
        self.context = {f"inputs.{name}": value for name, value in inputs.items()} | {
            "github.event.repository.default_branch": "main",
            "github.run_id": f"{len(list(caches.iterdir())):04}",
            "github.run_attempt": "1",
            "runner.arch": "X64",
            "toJSON(matrix)": os.environ.get("MOCK_MATRIX", "null"),
        }
        self.environment = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(action),
            "GITHUB_EVENT_NAME": os.environ.get("MOCK_EVENT", "push"),
            "GITHUB_HEAD_REF": "",
            "GITHUB_JOB": "build",
            "GITHUB_OUTPUT": str(RUNNER / "output"),
            "GITHUB_REF": "refs/heads/main",
            "GITHUB_REF_NAME": "main",
            "GITHUB_SHA": "1" * 40,
            "GITHUB_STEP_SUMMARY": str(RUNNER / "summary.md"),
            "GITHUB_WORKFLOW": "CI",
            "RUNNER_ARCH": "X64",
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(RUNNER / "temp"),
        }
        (RUNNER / "summary.md").write_text("")

    def value(self, name: str) -> str:
        return self.context.get(name, "") if ".outputs." in name else self.context[name]

    def expand(self, text: object) -> str:
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda found: self.value(found[1]), str(text))

    def wants(self, step: Step) -> bool:
        terms = step["if"].split(" && ") if "if" in step else []
        comparisons = [term.split(" ") for term in terms if term != "always()"]
        return ("always()" in terms or not self.status) and all(
            (self.value(name) == literal.strip("'")) == {"==": True, "!=": False}[operator]
            for name, operator, literal in comparisons
        )

    def run_script(self, step: Step) -> int:
        own = {name: self.expand(value) for name, value in step.get("env", {}).items()}
        (RUNNER / "output").write_text("")
        status = subprocess.call(
            [step["shell"], "-eo", "pipefail", "-c", self.expand(step["run"])],
            cwd=self.expand(step.get("working-directory", ".")),
            env=os.environ | self.environment | own,
        )
        for line in (RUNNER / "output").read_text().splitlines():
            name, value = line.split("=", 1)
            self.context[f"steps.{step['id']}.outputs.{name}"] = value
        return status

    def use_action(self, step: Step) -> int:
        given = {name: self.expand(value) for name, value in step["with"].items()}
        action, caches = step["uses"].split("@")[0], RUNNER / "caches"
        if action == "actions/cache/restore":
            found = sorted(caches.glob(given.get("restore-keys", given["key"]) + "*"))
            if found:
                shutil.copytree(found[-1], given["path"])
                hit = str(found[-1].name == given["key"]).lower()
                self.context[f"steps.{step.get('id')}.outputs.cache-hit"] = hit
        elif action == "actions/cache/save":
            shutil.copytree(given["path"], caches / given["key"])
        elif action == "actions/upload-artifact":
            if Path(given["path"]).exists():
                shutil.copytree(given["path"], RUNNER / "artifacts" / given["name"])
        else:
            raise ValueError(f"the mock lacks {action}")
        return 0

    def take(self, step: Step) -> None:
        outcome = "skipped"
        if self.wants(step):
            status = self.run_script(step) if "run" in step else self.use_action(step)
            outcome = "failure" if status else "success"
            self.status = self.status or status
        self.context[f"steps.{step.get('id')}.outcome"] = outcome


def as_workflow(action: dict[str, Any]) -> str:
    """actionlint checks the expressions and scripts of a workflow, but not those of an action."""
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {
        "runs-on": "ubuntu-latest",
        "strategy": {"matrix": {"compiler": ["gcc"]}},
        "outputs": {name: output["value"] for name, output in action["outputs"].items()},
        "steps": [*action["runs"]["steps"], {"uses": "./", "with": {"run": "make"}}],
    }
    return str(yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}))


def main(command: str, directory: str, *assignments: str) -> int:
    action = yaml.safe_load((Path(directory) / "action.yml").read_text())
    if command == "workflow":
        print(as_workflow(action))
        return 0
    defaults = {name: row["default"] for name, row in action["inputs"].items() if "default" in row}
    given = dict(assignment.split("=", 1) for assignment in assignments)
    if not given.keys() <= action["inputs"].keys():
        raise ValueError(f"not all of these are inputs: {', '.join(given)}")
    job = Job(Path(directory).resolve(), defaults | given)
    for step in action["runs"]["steps"]:
        job.take(step)
    return job.status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
