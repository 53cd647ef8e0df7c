"""Finds graders: the modules of this package, then the `curator.graders` entry points of installed packages."""

import inspect
import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from curator_flask.messages import coded
from graders.contract import Grader, GraderError
from graders.plugins.isolation import stand_in

DEFAULT = "tolerant"
ENTRY_POINT_GROUP = "curator.graders"


def names() -> list[str]:
    return sorted({*_built_in(), *metadata.entry_points(group=ENTRY_POINT_GROUP).names})


def every() -> dict[str, str]:
    """Each one's summary by its name, the default first. No plugin is loaded for it."""
    return {name: _built_in()[name].summary if name in _built_in() else "" for name in (DEFAULT, *names())}


def built_in_version(name: str) -> str | None:
    """Return a built-in grader's version, or None for any other name."""
    grader = _built_in().get(name)
    return grader.version if grader else None


def built_in_option_title(option_name: str) -> str | None:
    """Return the title that built-in graders give an option, or None if none of them has it."""
    options = (option for grader in _built_in().values() for option in grader.all_options())
    return next((option.label for option in options if option.name == option_name), None)


def create(name: str, options: Mapping[str, Any], seconds: float = 60) -> Grader:
    """The named grader, ready to grade. A plugin's process is ended when one call takes more than `seconds`."""
    with _loading(name):
        grader = find(name)(options)
    grader.time_limit_s = seconds
    return grader


def load(name: str) -> type[Grader]:
    with _loading(name):
        return find(name)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Whatever goes wrong is raised as a GraderError."""
    try:
        yield
    except GraderError:
        raise
    except (Exception, SystemExit) as problem:
        cause = f"{type(problem).__name__}: {problem}"
        raise GraderError(
            coded("grader_failed_to_load", 'The grader "%(name)s" failed to load: %(cause)s', name=name, cause=cause)
        ) from problem


def find(name: str) -> type[Grader]:
    if built_in := _built_in().get(name):
        return built_in
    for entry_point in metadata.entry_points(group=ENTRY_POINT_GROUP, name=name):
        try:
            return stand_in(entry_point.value)
        except GraderError as problem:
            raise GraderError(
                coded(
                    "plugin_failed_to_load", 'The grader "%(name)s" failed to load. %(cause)s', name=name, cause=problem
                )
            ) from None
    raise GraderError(
        coded(
            "unknown_grader",
            'There is no grader "%(name)s". Choose from: %(known)s.',
            name=name,
            known=", ".join(names()),
        )
    )


@cache
def _built_in() -> dict[str, type[Grader]]:
    """A module that someone added, and that fails to load, takes no other grader with it."""
    found: dict[str, type[Grader]] = {}
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        with suppress(Exception):
            found |= _declared_in(module.name)
    return found


def _declared_in(module: str) -> dict[str, type[Grader]]:
    classes = [member for _, member in inspect.getmembers(import_module(f"graders.{module}"), inspect.isclass)]
    return {member.name: member for member in classes if issubclass(member, Grader) and not inspect.isabstract(member)}
