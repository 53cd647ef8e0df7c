"""Finds graders: the modules of this package, then the `curator.graders` entry points of installed packages."""

import inspect
import logging
import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any, NamedTuple

from curator_flask.messages import coded
from graders.contract import Grader, GraderError
from graders.plugins.isolation import load_proxy

DEFAULT = "tolerant"
ENTRY_POINT_GROUP = "curator.graders"


def list_names() -> list[str]:
    """Return the names of all graders, built in and installed, in alphabetical order."""
    return sorted({*_built_in_graders(), *metadata.entry_points(group=ENTRY_POINT_GROUP).names})


def summaries_by_name() -> dict[str, str]:
    """Return each grader's summary by its name, the default first. A plugin's is blank, so that none is loaded."""
    built_in = _built_in_graders()
    return {name: built_in[name].summary if name in built_in else "" for name in (DEFAULT, *list_names())}


def built_in_version(name: str) -> str | None:
    """Return a built-in grader's version, or None for any other name."""
    grader = _built_in_graders().get(name)
    return grader.version if grader else None


def built_in_option_title(option_name: str) -> str | None:
    """Return the title that built-in graders give an option, or None if none of them has it."""
    options = (option for grader in _built_in_graders().values() for option in grader.all_options())
    return next((option.label for option in options if option.name == option_name), None)


def create(name: str, options: Mapping[str, Any], timeout_s: float = 60) -> Grader:
    """Return the named grader, ready to grade. A plugin's process is ended when one call exceeds `timeout_s`."""
    with _reporting_load_errors(name):
        grader = find(name)(options)
    grader.time_limit_s = timeout_s
    return grader


def load(name: str) -> type[Grader]:
    """Return the named grader's class, as `find` does, but raise every failure as a GraderError."""
    with _reporting_load_errors(name):
        return find(name)


@contextmanager
def _reporting_load_errors(name: str) -> Iterator[None]:
    """Raise whatever goes wrong inside the block as a GraderError that names the grader."""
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
    """Return the named grader's class. For an installed plugin, that is a proxy for the class in its process."""
    if built_in := _built_in_graders().get(name):
        return built_in
    for entry_point in metadata.entry_points(group=ENTRY_POINT_GROUP, name=name):
        try:
            return load_proxy(entry_point.value)
        except GraderError as problem:
            raise GraderError(
                coded(
                    "plugin_failed_to_load", 'The grader "%(name)s" failed to load. %(cause)s', name=name, cause=problem
                )
            ) from None
    if failures := _load_modules().failures:
        module_name = name if name in failures else next(iter(failures))
        raise GraderError(
            coded(
                "grader_module_failed",
                'The grader "%(name)s" was not found, and graders/%(module)s.py failed to load: %(cause)s',
                name=name,
                module=module_name,
                cause=failures[module_name],
            )
        )
    raise GraderError(
        coded(
            "unknown_grader",
            'There is no grader "%(name)s". Choose from: %(known)s.',
            name=name,
            known=", ".join(list_names()),
        )
    )


class _Modules(NamedTuple):
    """This package's graders by name, and why each module that failed to load did so."""

    graders: dict[str, type[Grader]]
    failures: dict[str, str]


def _built_in_graders() -> dict[str, type[Grader]]:
    return _load_modules().graders


@cache
def _load_modules() -> _Modules:
    """Import this package's modules. An added one that fails to load takes no other with it."""
    modules = _Modules({}, {})
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        try:
            modules.graders.update(_find_graders_in(module.name))
        except Exception as problem:
            logging.getLogger(__name__).warning("Warning: graders/%s.py failed to load: %r", module.name, problem)
            modules.failures[module.name] = f"{type(problem).__name__}: {problem}"
    return modules


def _find_graders_in(module_name: str) -> dict[str, type[Grader]]:
    module = import_module(f"graders.{module_name}")
    classes = [member for _, member in inspect.getmembers(module, inspect.isclass)]
    return {member.name: member for member in classes if issubclass(member, Grader) and not inspect.isabstract(member)}
