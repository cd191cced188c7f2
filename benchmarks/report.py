"""The size of the fullest report, and the time to open it, beside those of a real campaign's.

python benchmarks/report.py [HOME], after `mayday improve`. The campaign's record is blown up to
200,000 runs, 2,000 findings and 20,000 rejected candidates. It needs Chromium.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from msgspec import convert
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from mayday.memory.store import Store
from mayday.report.history import with_history
from mayday.report.page.campaign import campaign_page
from mayday.report.page.html import html
from mayday.report.records import CampaignRecord

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def blown_up(record: CampaignRecord) -> CampaignRecord:
    tried = [*record.accepted, *record.rejected]
    findings = [record.findings[n % len(record.findings)] for n in range(2000)]
    names = [f"{finding.name}-{n}" for n, finding in enumerate(findings)]
    return replace(
        record,
        episodes=200_000,
        findings=[replace(one, name=name) for one, name in zip(findings, names, strict=True)],
        rejected=[replace(tried[n % len(tried)], finding=names[n % 2000]) for n in range(20_000)],
    )


def opening(browser, file: Path) -> tuple[float, float]:
    """Seconds until the page is drawn: by the clock, and of its own thread's CPU."""
    page = browser.new_page()
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.goto(file.as_uri())
    drawn = "new Promise(d => requestAnimationFrame(() => setTimeout(() => d(performance.now()))))"
    clock = page.evaluate(drawn) / 1000
    metrics = {
        one["name"]: one["value"] for one in session.send("Performance.getMetrics")["metrics"]
    }
    page.close()
    return clock, metrics["TaskDuration"]


def main() -> None:
    home = Path(sys.argv[1] if len(sys.argv) > 1 else ".mayday")
    with (
        Store(home, create=False) as store,
        tempfile.TemporaryDirectory() as folder,
        sync_playwright() as driver,
    ):
        real = with_history(convert(store.report(None), CampaignRecord), store)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for name, record in (("real", real), ("blown up", blown_up(real))):
            file, began = Path(folder, "report.html"), time.process_time()
            file.write_text(html(campaign_page(record), store.load_run), encoding="utf-8")
            made = time.process_time() - began
            clock, cpu = opening(browser, file)
            print(
                f"{name}: {len(record.findings):,} findings, {file.stat().st_size / 1e6:.1f} MB, "
                f"made in {made:.1f} CPU s, opened in {clock:.2f} s ({cpu:.2f} CPU s)"
            )
        browser.close()


if __name__ == "__main__":
    main()
