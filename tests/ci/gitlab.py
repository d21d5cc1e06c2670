"""A mock of GitLab's runner. It runs the job of a template in ./project, with state in ./runner."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from string import Template

import yaml


def copy_paths(paths: list[str], source: Path, destination: Path) -> None:
    for path in paths:
        if (source / path).exists():
            shutil.rmtree(destination / path, ignore_errors=True)
            shutil.copytree(source / path, destination / path)


def main(template: str) -> int:
    job = yaml.safe_load(Path(template).read_text())[".stackpulse"]
    project, runner = Path("project").resolve(), Path("runner")
    environment = os.environ | {
        "GITLAB_CI": "true",
        "CI_COMMIT_BRANCH": os.environ.get("MOCK_BRANCH", "main"),
        "CI_DEFAULT_BRANCH": "main",
        "CI_JOB_NAME": "build",
        "CI_JOB_NAME_SLUG": "build",
        "CI_PROJECT_DIR": str(project),
    }
    for name, value in job["variables"].items():
        environment[name] = Template(value).substitute(environment)
    cache = runner / Template(job["cache"]["key"]).substitute(environment)

    def run(lines: list[str]) -> int:
        return subprocess.call(["sh", "-ec", "\n".join(lines)], cwd=project, env=environment)

    for directory in project, runner / "artifacts":
        shutil.rmtree(directory, ignore_errors=True)
    project.mkdir()
    copy_paths(job["cache"]["paths"], cache, project)
    status = run(job["script"])
    run(job["after_script"])
    for part, destination in ("cache", cache), ("artifacts", runner / "artifacts"):
        if not status or job[part].get("when") == "always":
            copy_paths(job[part]["paths"], project, destination)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
