"""Finds graders: the modules of this package, then the `curator.graders` entry points of installed packages."""

import inspect
import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from graders.contract import Grader, GraderError

DEFAULT = "tolerant"
ENTRY_POINT_GROUP = "curator.graders"
DECLARATIONS = ("name", "version", "passing", "failing")


def names() -> list[str]:
    return sorted({*_built_in(), *metadata.entry_points(group=ENTRY_POINT_GROUP).names})


def create(name: str, options: Mapping[str, Any]) -> Grader:
    """The named grader, ready to grade. Whatever prevents that is raised as a GraderError."""
    try:
        return find(name)(options)
    except GraderError:
        raise
    except Exception as problem:
        raise GraderError(f'The grader "{name}" failed to load: {type(problem).__name__}: {problem}') from problem


def find(name: str) -> type[Grader]:
    if name in _built_in():
        return _built_in()[name]
    for entry_point in metadata.entry_points(group=ENTRY_POINT_GROUP, name=name):
        plugin = entry_point.load()
        if not (inspect.isclass(plugin) and issubclass(plugin, Grader)):
            raise GraderError(f'The plugin "{name}" must point to a subclass of graders.Grader.')
        if missing := [attribute for attribute in DECLARATIONS if not hasattr(plugin, attribute)]:
            raise GraderError(f'The plugin "{name}" must declare {", ".join(missing)}.')
        return plugin
    raise GraderError(f'There is no grader "{name}". Choose from: {", ".join(names())}.')


@cache
def _built_in() -> dict[str, type[Grader]]:
    modules = [import_module(f"graders.{found.name}") for found in pkgutil.iter_modules([str(Path(__file__).parent)])]
    classes = [member for module in modules for _, member in inspect.getmembers(module, inspect.isclass)]
    return {member.name: member for member in classes if issubclass(member, Grader) and not inspect.isabstract(member)}
