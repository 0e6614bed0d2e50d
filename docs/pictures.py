"""Take the manual's pictures, on the sample: `python -m docs.pictures`."""

import tempfile
from pathlib import Path

from tests.browser.harness import Visitor, app, chromium

FOLDER = Path(__file__).parent / "pictures"

with tempfile.TemporaryDirectory() as workspace, chromium() as browser, app(workspace) as url:
    user = Visitor(browser, url, viewport={"width": 1280, "height": 860})
    user.open("inspect", search="sandbags", show="errors", annotator="me").page.screenshot(path=FOLDER / "inspect.png")
    user.go("Shift").page.screenshot(path=FOLDER / "shift.png")
