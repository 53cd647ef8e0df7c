"""Outside tools check the OpenAPI description, and send the server requests that they generate from it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator

from curator_flask.config import PACKAGE
from curator_flask.web.api import errors
from tests.support.stored import played

MANUAL = (PACKAGE.parent / "docs/reference/api.md").read_text(encoding="utf-8")
# Without these, nearly every generated id would name nothing, and no request would get past its lookup.
CONFIGURATION = """
[dictionaries.ids]
values = [1, 2]
[dictionaries.names]
values = ["one", "Letters"]
[parameters]
"path.job_id" = { dictionary = "ids", probability = 0.8 }
"path.batch_id" = { dictionary = "ids", probability = 0.8 }
"path.interpreter_id" = { dictionary = "ids", probability = 0.8 }
"body.batch" = { dictionary = "ids", probability = 0.8 }
"body.models[*]" = { dictionary = "names", probability = 0.8 }
"""
CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"


def test_description_is_valid_and_the_manual_names_each_route_and_code(api):
    description = api.get("/openapi.json")
    OpenAPIV31SpecValidator(description).validate()
    routes = {
        f"{method.upper()} {path.removeprefix(errors.PREFIX)}"
        for path, operations in description["paths"].items()
        for method in operations
    }
    assert routes == set(re.findall(r"`((?:GET|POST) /\S+)`", MANUAL))
    codes = [*(code for code, _message in errors.HTTP_ERRORS.values()), *errors.CONFLICT_CODES.values()]
    assert [code for code in codes if f"`{code}`" not in MANUAL] == []


@pytest.mark.slow
def test_generated_requests_meet_no_server_error(bench, engine, api, server):
    for answers in ([True, "no"], [True, True]):
        played(bench, engine, {"one": answers})
    (bench.folder / "schemathesis.toml").write_text(CONFIGURATION)
    command = [
        Path(sys.executable).with_name("schemathesis"),
        *("run", f"{server.url}api/v1/openapi.json", "--header", f"Authorization: Bearer {api.token}"),
        *("--checks", CHECKS, "--phases", "coverage,fuzzing", "--seed", "1", "--max-examples", "25"),
        *("--generation-database", "none", "--suppress-health-check", "all"),
        *("--exclude-operation-id", "start_suite"),  # It cannot make a ZIP. test_remote_commands.py does.
    ]
    done = subprocess.run(command, cwd=bench.folder, env=bench.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in bench.log.read_text()
    assert bench.sql("SELECT count(*) FROM jobs") > [(2,)]
