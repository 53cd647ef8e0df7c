"""What setup.cfg asks for. on_lowest_versions.sh runs tests on its lower bounds."""

import ast
import configparser
import os
import sys
from importlib.metadata import packages_distributions, version

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from curator_flask.config import PACKAGE

ROOT = PACKAGE.parent
OURS = ("curator_flask", "graders", "runner", "migrations")
NEWER_STANDARD_MODULES = {"compression"}  # From Python 3.14.
SETUP = configparser.ConfigParser()
SETUP.read(ROOT / "setup.cfg")


def requirements(*lists):
    return [Requirement(line) for text in lists for line in text.splitlines() if line]


def bounds(requirement):
    return {each.operator: Version(each.version) for each in requirement.specifier}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (each.name.partition(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


AT_RUN_TIME = requirements(SETUP["options"]["install_requires"], SETUP["options.extras_require"]["postgres"])


def test_every_dependency_has_both_bounds():
    everything = AT_RUN_TIME + requirements(*SETUP["options.extras_require"].values())
    assert [str(each) for each in everything if set(bounds(each)) not in ({">=", "<"}, {"=="})] == []


def test_every_library_that_is_imported_is_declared():
    imported = {name for folder in OURS for path in (ROOT / folder).rglob("*.py") for name in imported_by(path)}
    providers = packages_distributions()
    libraries = imported - sys.stdlib_module_names - NEWER_STANDARD_MODULES - set(OURS)
    used = {canonicalize_name(providers[name][0]) for name in libraries}
    assert used - {canonicalize_name(each.name) for each in AT_RUN_TIME} == set()


# Collected only there, as elsewhere it would have nothing to say.
if os.environ.get("ON_LOWEST_VERSIONS"):

    @pytest.mark.parametrize("requirement", AT_RUN_TIME, ids=str)
    def test_version_under_test_is_the_lower_bound_itself(requirement):
        assert Version(version(requirement.name)) == min(bounds(requirement).values())
