"""Take the README's pictures, from a fresh demo study."""

import os
import tempfile
from pathlib import Path
from urllib.parse import urljoin

from scripts.browser import label_page
from tongue_core.demo.study import build_demo
from tongue_core.runtime.paths import APP_FOLDER
from tongue_core.study.store import Study

FOLDER = APP_FOLDER / "docs" / "pictures"
READY = {
    "label?photo=41": '#proposed[data-current="true"]:not([hidden])',
    "point_map": ".scatterlayer .point",
    "screening": "img[src*=media] >> nth=2",
    "metrics": "[data-testid=stMetric]",
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["TONGUEMAP_HOME"] = home
        study = Study.create(Path(home) / "Synthetic demo")
        build_demo(study)
        with label_page(study, "Demo reader") as tab:
            for address, selector in READY.items():
                tab.goto(urljoin(tab.url, f"/{address}"))
                tab.locator(selector).first.wait_for()
                tab.wait_for_timeout(2000)
                tab.screenshot(path=FOLDER / f"{address.split('?')[0]}.jpg", quality=80)
