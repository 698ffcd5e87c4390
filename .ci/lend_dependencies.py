"""Link a project's run-time dependencies, and no other package, into a new environment.

They come from the environment that runs this, which spares a second copy of PyTorch.
Usage: lend_dependencies.py PYPROJECT SITE_PACKAGES
"""

import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement


def with_their_dependencies(declared: list[str]) -> set[str]:
    waiting, found = [(text, "") for text in declared], set()
    while waiting:
        text, asked_by_extra = waiting.pop()
        wanted = Requirement(text)
        if wanted.marker and not wanted.marker.evaluate({"extra": asked_by_extra}):
            continue
        for extra in ("", *wanted.extras):
            if (wanted.name, extra) not in found:
                found.add((wanted.name, extra))
                waiting += [(each, extra) for each in distribution(wanted.name).requires or []]
    return {name for name, _ in found}


def lend(name: str, site_packages: Path) -> None:
    package = distribution(name)
    for top in {file.parts[0] for file in package.files or []} - {"..", "__pycache__"}:
        if not (site_packages / top).exists():
            (site_packages / top).symlink_to(str(package.locate_file(top)))


if __name__ == "__main__":
    pyproject, site_packages = map(Path, sys.argv[1:])
    project = tomllib.loads(pyproject.read_text("utf-8"))["project"]
    for name in with_their_dependencies(project["dependencies"]):
        lend(name, site_packages)
