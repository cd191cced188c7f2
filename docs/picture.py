"""Makes docs/report.png from a real campaign: python docs/picture.py [HOME], with Chromium."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).with_name("report.png")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def main() -> None:
    home = sys.argv[1] if len(sys.argv) > 1 else ".mayday"
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        report, shot = Path(folder, "report.html"), Path(folder, "shot.png")
        asked = [sys.executable, "-m", "mayday", "report", "--home", home, "--html", report]
        subprocess.run(asked, check=True, stdout=subprocess.DEVNULL)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1320, "height": 1000}, color_scheme="light")
        page.goto(report.as_uri())
        box = page.locator("#summary").bounding_box()
        height = box["y"] + box["height"] + 16
        clip = {"x": 0, "y": 0, "width": 1320, "height": height}
        page.screenshot(path=shot, clip=clip, full_page=True)
        browser.close()
        with Image.open(shot) as image:
            few = image.convert("RGB").quantize(256, Image.Quantize.MEDIANCUT)
            few.save(PICTURE, optimize=True)
    print(f"{PICTURE}: {PICTURE.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
