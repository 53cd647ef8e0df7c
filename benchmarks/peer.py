"""Times the usual and the wide job beside promptfoo, which must be on the PATH.

promptfoo contacts its makers, so all of this runs in a network namespace that has only loopback.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.overhead import USUAL, WIDE, time_bare, time_ours
from benchmarks.support.provider import Provider
from benchmarks.support.rig import DOCUMENT, LATENCY_S, MODELS, RIGHT, STEPS, always_right, report

ISOLATED = "--isolated"  # Given when this module runs itself again, inside the namespace.


def time_promptfoo(provider: Provider, cases: int, concurrency: int) -> float:
    chain = f"file://{Path(__file__).with_name('peer_chain.js').resolve()}"
    config = {
        "prompts": ["{{doc}}"],
        "providers": [
            {"id": chain, "label": f"model {n}", "config": {"url": provider.url, "model": f"{n}", "steps": STEPS}}
            for n in range(MODELS)
        ],
        "defaultTest": {"assert": [{"type": "equals", "value": "|".join([RIGHT] * STEPS)}]},
        "tests": [{"vars": {"doc": f"{case} {DOCUMENT}"}} for case in range(cases)],
    }
    provider.calls.clear()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "promptfooconfig.json").write_text(json.dumps(config))
        env = {"PATH": os.environ["PATH"], "HOME": folder}
        env |= {"PROMPTFOO_DISABLE_TELEMETRY": "1", "PROMPTFOO_DISABLE_UPDATE": "1"}
        subprocess.run(["promptfoo", "list", "evals"], cwd=folder, env=env, capture_output=True)  # Makes its database.
        command = ["promptfoo", "eval", "--no-cache", "--no-table", "--no-progress-bar", f"-j{concurrency * MODELS}"]
        start = time.monotonic()
        subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
        seconds = time.monotonic() - start
    if len(provider.calls) != cases * STEPS * MODELS:
        sys.exit("promptfoo made other calls than ours, so its time means nothing.")
    return seconds


def main() -> None:
    if any(name.startswith(("eth", "en", "wl")) for _index, name in socket.if_nameindex()):
        sys.exit("This is not a network namespace of its own.")
    provider = Provider(LATENCY_S, always_right)
    for name, size in (("Usual job", USUAL), ("Wide job", WIDE)):
        ours, _step_time = time_ours(provider, *size)
        bare = time_bare(provider, *size)
        peer = time_promptfoo(provider, *size)
        print(f"       {name} ÷ the bare loop: promptfoo {peer / bare:.2f}, ours {ours / bare:.2f}")
    report("Wide job, promptfoo ÷ ours", f"{peer / ours:.1f} ({peer:.1f} s, {ours:.1f} s)", "3", peer / ours >= 3)


if __name__ == "__main__":
    if ISOLATED in sys.argv:
        main()
    elif shutil.which("promptfoo"):
        inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, "-m", "benchmarks.peer", ISOLATED]
        sys.exit(subprocess.call(["unshare", "--map-root-user", "--net", *inside]))
    else:
        print("       promptfoo is not on the PATH, so it was not measured.")
