"""Makes a clone's .venv and installs the project in it, with the extras named as arguments. `./run` calls this."""

import fcntl
import hashlib
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"


def stamp_path(extra: str) -> Path:
    """Return the file whose existence says that this extra is installed, for these dependencies and this folder."""
    digest = hashlib.sha256(bytes(ROOT) + (ROOT / "setup.cfg").read_bytes()).hexdigest()[:16]
    return VENV / f"installed-{extra}-{digest}"


def install(extras: list[str]) -> None:
    """Install the project with these extras, unless that has been done already."""
    stamps = [stamp_path(extra) for extra in ["base", *extras]]
    if PYTHON.exists() and all(path.exists() for path in stamps):
        return
    print("Installing Curator Benchmarks into .venv. This happens once, and takes a minute or two.", flush=True)
    # A sound environment is kept, with any grader plugins in it. One that was moved has scripts that point elsewhere.
    pip_script = VENV / "bin" / "pip"
    if not (PYTHON.exists() and pip_script.exists() and bytes(VENV) in pip_script.read_bytes()):
        subprocess.run([sys.executable, "-m", "venv", "--clear", VENV], check=True)
    project = f".[{','.join(extras)}]" if extras else "."
    pip = [str(PYTHON), "-m", "pip", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "-qq", "--editable", project], cwd=ROOT, check=True)
    # pip compiles the libraries, and not a project that is installed in place.
    subprocess.run([PYTHON, "-m", "compileall", "-q", "curator_flask", "graders", "runner"], cwd=ROOT, check=True)
    for path in stamps:
        path.touch()


if __name__ == "__main__":
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Two first runs at once would install over each other.
        try:
            install(sys.argv[1:])
        except subprocess.CalledProcessError:
            sys.exit("The set-up failed for the reason above. Mend that, then run the same command again.")
