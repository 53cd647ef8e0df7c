"""Installs with pip as a stranger would, outside the checkout, and uses the installation read-only."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from curator_flask.config import PACKAGE
from tests.deploy.client import ADMIN, Client, heading
from tests.support.bench import wait_until
from tests.support.programs import missing, program
from tests.support.web.visitor import PASSWORD

pytestmark = [pytest.mark.slow, pytest.mark.first_start]
ROOT = PACKAGE.parent
SAMPLES = [path.parent.name for path in ROOT.glob("examples/*/suite.toml")]
# Each folder of the repository that must be installed whole, and where it goes.
SHIPPED = {name: name for name in ("curator_flask", "graders", "runner")} | {
    name: f"curator_flask/{name}" for name in ("templates", "migrations", *(f"examples/{each}" for each in SAMPLES))
}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def repository(folder):
    """A new one that holds the working tree as it is, so that the test needs no commit."""
    git = program("Installing from a git URL", "git")
    for name in run(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run(git, "init", cwd=folder)
    run(git, "add", ".", cwd=folder)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    run(git, *author, "commit", "--no-verify", "--message", "Everything", cwd=folder)
    return folder


def read_only(folder):
    """What to put before a command. Root ignores permission bits, but not a read-only mount."""
    mount = 'mount --bind -o ro "$0" "$0" && exec "$@"'
    words = [program("A read-only installation", "unshare"), "--map-root-user", "--mount", "sh", "-c", mount, folder]
    if subprocess.run([*words, "true"]).returncode:
        missing("A read-only installation needs user and mount namespaces.")
    return list(map(str, words))


@pytest.fixture(scope="module", params=["wheel", "git"])
def installation(request, tmp_path_factory):
    """Of module scope, so that pip runs before `setting` takes its proxy and certificates away."""
    folder = tmp_path_factory.mktemp(request.param)
    source, venv = repository(folder / "source"), folder / "venv"
    run(sys.executable, "-m", "venv", venv, cwd=folder)
    wanted = f"git+{source.as_uri()}"
    if request.param == "wheel":
        run(venv / "bin/pip", "wheel", "--no-deps", "--wheel-dir", "dist", source, cwd=folder)
        [wanted] = folder.glob("dist/*.whl")
    run(venv / "bin/pip", "install", wanted, cwd=folder)
    files = [Path(name) for name in run("git", "ls-files", "-z", cwd=source).split("\0")]
    shutil.rmtree(source)
    yield venv, files
    shutil.rmtree(venv)


@pytest.mark.sqlite
def test_installation_is_whole_and_works_read_only(installation, bench, monkeypatch):
    venv, files = installation
    [packages] = venv.glob("lib/python*/site-packages")
    wanted = [Path(to, file.relative_to(at)) for at, to in SHIPPED.items() for file in files if file.is_relative_to(at)]
    assert {".py", ".html", ".po", ".csv", ".js", ".css"} <= {path.suffix for path in wanted}
    assert [path for path in wanted if not (packages / path).is_file()] == []
    assert all(any(library.glob("LICENSE*")) for library in (packages / "curator_flask/static/vendor").iterdir())

    confined = read_only(venv)
    written = subprocess.run([*confined, "touch", packages / "curator_flask/new"], capture_output=True)
    assert (written.returncode, (packages / "curator_flask/new").exists()) == (1, False)
    launcher = bench.folder / "curator"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join([*confined, str(venv / "bin/curator")])} "$@"\n')
    launcher.chmod(0o755)
    monkeypatch.setattr("tests.support.bench.CURATOR", str(launcher))
    bench.env.pop("PYTHONPATH", None)

    for sample in sorted(SAMPLES):
        assert bench.result("demo", sample)["state"] == "completed"
    assert run(*confined, venv / "bin/python", "-c", "import wsgi; print(wsgi.__file__)", cwd="/").startswith(str(venv))
    bench.curator("user", "add", ADMIN, "--role", "admin", "--password-stdin", stdin=PASSWORD)
    server = bench.start("serve", "--port", 0)
    client = Client(wait_until(lambda: re.search(r"http://\S+", bench.log.read_text()))[0])
    result = client.log_in("jobs/1")
    assert "demo-large" in result.page.select_one(".ranking").text
    assets = [client.get(each.get("src") or each["href"]) for each in result.page.select("[src], link[href]")]
    assert {asset.status_code for asset in assets} == {200}
    assert any("Chart.js" in asset.text for asset in assets)
    assert client.get("jobs/1/report.xlsx").content.startswith(b"PK")
    portuguese = client.get("batches", headers={"Accept-Language": "pt-BR"})
    assert (portuguese.page.html["lang"], heading(portuguese)) == ("pt-BR", "Lotes")
    wait_until(lambda: client.get("health").ok)
    server.terminate()
    assert (server.wait(60), "Traceback" in bench.log.read_text()) == (0, False)
