import pytest

from graders import GraderError, Submission, registry
from tests.support import plugins


@pytest.mark.parametrize("name", registry.names())
def test_grader_passes_and_fails_its_own_examples(name):
    kind = registry.find(name)
    for example, correct in ((kind.passing, True), (kind.failing, False)):
        assert kind(example.options).grade(Submission(example.reference, example.answer)).correct is correct


def test_installed_plugin_is_found_by_its_entry_point(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(plugins.install(tmp_path))
    assert registry.create("moody", {}).version == "7"


@pytest.mark.parametrize(("name", "words"), [("broken", "failed to load"), ("odd", "subclass"), ("nope", "tolerant")])
def test_grader_that_cannot_be_had_says_why(tmp_path, monkeypatch, name, words):
    monkeypatch.syspath_prepend(plugins.install(tmp_path))
    with pytest.raises(GraderError, match=words):
        registry.create(name, {})
