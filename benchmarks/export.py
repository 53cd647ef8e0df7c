"""Times `curator job export` of 120,000 results, beside a bare openpyxl loop that writes the same cells."""

import time

import openpyxl

from benchmarks.support.provider import Provider
from benchmarks.support.rig import MODELS, STEPS, Rig, always_right, megabytes, report

RESULTS = 120_000


def main() -> None:
    with Rig() as rig:
        rig.curator("run", rig.suite(Provider(0, always_right).url, RESULTS // MODELS // STEPS, concurrency=32))
        start = time.monotonic()
        peak_mb = 0.0
        command = rig.start("job", "export", 1, "report.xlsx")
        while command.poll() is None:
            peak_mb = max(peak_mb, megabytes(command))
            time.sleep(0.1)
        our_s = time.monotonic() - start
        rows = list(openpyxl.load_workbook(rig.folder / "report.xlsx", read_only=True)["Details"].values)
        if len(rows) != RESULTS + 1:
            raise SystemExit(f"The report has {len(rows)} rows.")

        start = time.monotonic()
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        book.save(rig.folder / "bare.xlsx")
        bare_s = time.monotonic() - start
    report(
        "Excel export ÷ a bare loop", f"{our_s / bare_s:.2f} ({our_s:.1f} s, {bare_s:.1f} s)", "2", our_s / bare_s <= 2
    )
    report("Memory of the export", f"{peak_mb:.0f} MB", "150 MB", peak_mb < 150)


if __name__ == "__main__":
    main()
