"""The manual names every setting, command and key, and its examples work."""

import configparser
import re
from dataclasses import fields

import click
import pytest

from curator_flask.cli.main import main
from curator_flask.config import PACKAGE, Settings
from curator_flask.suites import model_entries, schema
from graders import Submission, registry
from tests.support.stored import store_job

ROOT = PACKAGE.parent
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
SOURCE_ENDINGS = (".py", ".html", ".env", ".conf")


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def example(name, language):
    return re.search(rf"```{language}\n(.*?)```", page(name), re.DOTALL)[1]


def commands(group, path="curator"):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from commands(command, f"{path} {name}") if isinstance(command, click.Group) else [f"`{path} {name}"]


ENTRIES = (
    schema.SuiteFile,
    schema.StepEntry,
    model_entries.ModelEntry,
    model_entries.PriceEntry,
    schema.GateEntry,
    schema.ToolEntry,
    schema.RuleEntry,
    schema.VariantEntry,
    schema.VariantStepEntry,
)
MUST_NAME = {
    "server": [f"`CURATOR_{field.name.upper()}`" for field in fields(Settings)],
    "commands": list(commands(main)),
    "suites": [f"`{key}`" for entry in ENTRIES for key in entry.model_fields if key not in ("steps", "models")],
    "graders": [
        f"`{each.name}`" for kind in map(registry.find, registry.list_names()) for each in (kind, *kind.all_options())
    ],
}


@pytest.mark.parametrize("name", MUST_NAME)
def test_page_names_everything(name):
    text = page(f"docs/reference/{name}.md")
    assert [words for words in MUST_NAME[name] if words not in text] == []


def test_every_result_key_is_documented(bench, engine):
    result = bench.result("job", "show", store_job(engine, bench.suite()))
    text = page("docs/reference/json.md")
    assert [key for key in result | result["models"][0] if f"`{key}`" not in text] == []


def test_first_suite_runs(bench):
    how_to = "docs/how-to/use-the-command-line.md"
    (bench.folder / "letters.csv").write_text(example(how_to, "csv"))
    (bench.folder / "suite.toml").write_text(
        example(how_to, "toml").replace("http://127.0.0.1:8080/v1", bench.provider.url)
    )
    bench.provider.script, bench.env["LOCAL_KEY"] = lambda request: "Despacho", "key"
    assert bench.result("run", "suite.toml")["models"][0]["accuracy"] == 0.5


def test_every_file_that_the_manual_names_exists():
    for path in MANUAL:
        for name in re.findall(r"`(\w+/[\w/]*\.(?:py|js))`", page(path)):
            assert (ROOT / name).exists() or (PACKAGE / name).exists(), f"{path.name}: {name}"


def test_every_page_that_the_code_names_exists():
    folders = ("curator_flask", "graders", "runner", "deploy", "templates")
    sources = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in SOURCE_ENDINGS]
    named = {name for path in sources for name in re.findall(r"\bdocs/[\w/-]+\.md", page(path))}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def anchors(path):
    headings = re.findall(r"^#+ (.+)", page(path), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for path in [*ROOT.glob("*.md"), *MANUAL, *ROOT.glob("examples/*/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page(path)):
            target = path.parent / name if name else path
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{path.relative_to(ROOT)}: {name}#{anchor}")
    assert broken == []


def test_readme_links_to_every_page():
    assert [path.name for path in MANUAL if f"({path.relative_to(ROOT)})" not in page("README.md")] == []


def test_tutorial_shows_every_picture_with_a_description():
    shown = re.findall(r"!\[[^\]]+\]\(images/([^)]+)\)", page("docs/tutorial.md"))
    assert sorted(shown) == sorted(path.name for path in ROOT.glob("docs/images/*"))


def test_example_grader_passes_and_fails_its_examples():
    namespace = {}
    exec(example("docs/reference/graders.md", "python"), namespace)
    grader = namespace["StartsWith"]({})
    verdicts = [
        grader.grade(Submission(each.reference, each.answer)).correct for each in (grader.passing, grader.failing)
    ]
    assert verdicts == [True, False]


def test_every_package_is_listed_for_installing():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in PACKAGE.rglob("*.py")}
    assert found <= set(setup["options"]["packages"].split())
