"""python -m benchmarks [NAME…] runs all the benchmarks, or those named. The exit status is 1 if a target is missed."""

import subprocess
import sys

NAMES = (
    *("overhead", "peer", "scale", "export", "idle", "crowd", "limits", "chaos"),
    *("importing", "job_pages", "result_page", "live_delay", "grading", "honesty"),
)

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from: {', '.join(NAMES)}.")
is_missed = False
for name in sys.argv[1:] or NAMES:
    print(f"\n{name}", flush=True)
    with subprocess.Popen([sys.executable, "-um", f"benchmarks.{name}"], stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            is_missed |= line.startswith("MISSED")
    is_missed |= process.returncode != 0
sys.exit(is_missed)
