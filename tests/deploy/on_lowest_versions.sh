#!/bin/sh
# Installs the lowest version that setup.cfg allows of each dependency, and runs tests that reach every one of them.
set -eu
cd "$(dirname "$0")/../.."
venv=$(mktemp -d)
trap 'rm -rf "$venv"' EXIT

.venv/bin/uv venv --quiet --seed --python .venv/bin/python "$venv"
.venv/bin/uv pip install --quiet --python "$venv" --compile-bytecode --resolution lowest-direct --editable '.[test]'

export ON_LOWEST_VERSIONS=yes
"$venv/bin/python" -m pytest --quiet --numprocesses 3 \
  tests/graders tests/providers tests/core/test_database.py tests/sheets/test_export.py tests/sheets/test_reading.py \
  tests/web/test_accounts.py tests/web/test_imports.py tests/web/test_network.py tests/web/test_pages.py \
  tests/deploy/test_dependencies.py tests/deploy/test_logs.py tests/deploy/test_units.py
"$venv/bin/python" -m pytest --quiet --postgresql tests/deploy/test_logs.py
