"""A third party's graders, laid out as an installed package."""

SOURCE = """
import asyncio, os, re, time
from graders import Example, Grade, Grader, Option, Question

class Moody(Grader):
    name, version = "moody", "7"
    passing, failing = Example("a", "a"), Example("a", "b")

    def grade(self, submission):
        if submission.answer == "raise":
            raise KeyError("boom")
        if submission.answer == "hang":
            time.sleep(600)
        if submission.answer == "shrug":
            return "maybe"
        if submission.answer == "spin":
            re.match("(a+)+$", "a" * 60 + "b")
        if submission.answer == "cancel":
            raise asyncio.CancelledError()
        if submission.answer == "die":
            os._exit(9)
        print("Plugins may be talkative.")
        return Grade(True, "Fine.")

class Panel(Moody):
    name, asks_a_model, options = "panel", True, (Option("model", str, "Who is asked."),)

    def grade(self, submission):
        votes = [submission.ask(Question(f"Vote {n}: {submission.prompt}")) for n in (1, 2)]
        return Grade(votes == ["yes", "yes"], " ".join(votes))
"""


def install(folder):
    """Write the package in a folder, and return that for the path. Some of its entry points are broken on purpose."""
    (folder / "moody-1.dist-info").mkdir(parents=True)
    (folder / "moody_grader.py").write_text(SOURCE)
    (folder / "moody-1.dist-info/METADATA").write_text("Name: moody\nVersion: 1\n")
    (folder / "sleepy_grader.py").write_text("import time; time.sleep(600)")
    entry_points = "[curator.graders]\nmoody = moody_grader:Moody\nbroken = no_such_module:Grader\nodd = os:getcwd\n"
    entry_points += "panel = moody_grader:Panel\nsleepy = sleepy_grader:Grader\n"
    (folder / "moody-1.dist-info/entry_points.txt").write_text(entry_points)
    return str(folder)
