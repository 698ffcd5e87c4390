import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def imported_names():
    for path in ROOT.glob("avalign/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


def test_every_import_is_a_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["slurm"]]
    declared = {canonicalize_name(Requirement(text).name) for text in wanted}
    sources = packages_distributions()
    imported = {name.partition(".")[0] for name in imported_names()}
    foreign = imported - sys.stdlib_module_names - {"avalign"}
    assert "torch" in foreign
    undeclared = {
        name
        for name in foreign
        if declared.isdisjoint(map(canonicalize_name, sources.get(name, [name])))
    }
    assert not undeclared
