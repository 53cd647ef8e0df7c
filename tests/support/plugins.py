"""A third party's graders, laid out as an installed package."""

SOURCE = """
import os, pathlib, time
from graders import Example, Grade, Grader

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
        marker = pathlib.Path(__file__).with_name("died")
        if submission.answer == "die" and not marker.exists():
            marker.touch()
            os._exit(9)
        return Grade(True, "Fine.")
"""


def install(folder):
    (folder / "moody-1.dist-info").mkdir(parents=True)
    (folder / "moody_grader.py").write_text(SOURCE)
    (folder / "moody-1.dist-info/METADATA").write_text("Name: moody\nVersion: 1\n")
    entry_points = "[curator.graders]\nmoody = moody_grader:Moody\nbroken = no_such_module:Grader\nodd = os:getcwd\n"
    (folder / "moody-1.dist-info/entry_points.txt").write_text(entry_points)
    return str(folder)
