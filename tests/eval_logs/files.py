"""Loads the real logs in `logs/`, and makes edited copies of them in memory."""

import io
import json
import sys
from pathlib import Path

import pytest

from curator_flask.errors import InputError
from curator_flask.eval_logs.reading import read_logs
from curator_flask.eval_logs.types import LogFile

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

LOGS = Path(__file__).parent / "logs"


def make_file(name, content):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    return LogFile(name, len(data), lambda: io.BytesIO(data))


def load(pattern):
    """Return the logs that match, named with their folder."""
    return [make_file(f"{path.parent.name}/{path.name}", path.read_bytes()) for path in sorted(LOGS.glob(pattern))]


def read_bytes(file):
    with file.open() as stream:
        return stream.read()


def load_json(path):
    return json.loads((LOGS / path).read_bytes())


def load_members(path):
    with zipfile.ZipFile(LOGS / path) as archive:
        return {name: json.loads(archive.read(name)) for name in archive.namelist()}


def make_zip(name, members, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for member_name, document in members.items():
            archive.writestr(member_name, json.dumps(document))
    return make_file(name, stream.getvalue())


class HarnessRun:
    """The results of one model of LM Evaluation Harness and the lines of one task, for a test to edit."""

    def __init__(self, model, task):
        [self.results_file] = load(f"lm-eval/{model}/results_*")
        [self.samples_file] = load(f"lm-eval/{model}/samples_{task}_*")
        self.results = json.loads(read_bytes(self.results_file))
        self.lines = [json.loads(line) for line in read_bytes(self.samples_file).splitlines()]

    def make_files(self):
        samples = "\n".join(json.dumps(line) for line in self.lines).encode()
        return [make_file(self.results_file.name, self.results), make_file(self.samples_file.name, samples)]


def count_right(run):
    return sum(answer.correct is True for answer in run.answers)


def list_caution_codes(run):
    return [caution.code for caution in run.cautions]


def read_refusal(files, scorer=None):
    with pytest.raises(InputError) as refusal:
        read_logs(files, scorer)
    return str(refusal.value)
