"""A new user, from an empty computer to a score."""

import re
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import expect

from tests.browser.painting import finish, opened, stroke
from tongue_core import preferences
from tongue_core.demo.pictures import synthetic_tongue
from tongue_core.formats.encoding import encode_jpeg
from tongue_core.study.photos import get_photo

PHOTOS = {f"IMG_{number}.jpg": synthetic_tongue(300 + number, "cancer") for number in range(5)}


def as_upload(name, pixels):
    return {"name": name, "mimeType": "image/jpeg", "buffer": encode_jpeg(pixels)}


def open_page(tab, title):
    tab.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()


def trace(tab, photo, region, keys):
    edge = max(
        cv2.findContours(region.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len
    )
    stroke(tab, photo, *(edge[:: len(edge) // 12, 0] / region.shape[::-1]).tolist(), keys=keys)


def test_upload_paint_train_map_compare_score(visit):
    tab = visit(None)
    tab.get_by_label("Study name").fill("Clinic")
    tab.get_by_role("button", name="Create study").click()
    tab.get_by_role("link", name="Go to Photos").click()
    (study,) = preferences.known_studies()

    expect(tab.get_by_text("Photos or a zip")).to_be_visible()
    tab.locator("input[type=file]").first.set_input_files(
        [as_upload(name, pair[0]) for name, pair in PHOTOS.items()]
    )
    tab.wait_for_load_state("networkidle")
    tab.get_by_role("button", name="Continue").click()
    expect(tab.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    tab.get_by_text("Each photo is another patient").click()
    tab.get_by_role("button", name="Import", exact=True).click()
    expect(tab.get_by_text("IMG_4.jpg").first).to_be_visible()

    open_page(tab, "Label")
    tab.get_by_role("textbox", name="Your name").fill("Reader A")
    tab.get_by_role("button", name="Start").click()
    photo_id = opened(tab)
    while photo_id:
        photo = get_photo(study, photo_id)
        mask = PHOTOS[photo.name][1]
        trace(tab, photo, mask > 0, "1o")
        trace(tab, photo, mask == 2, "2o")
        photo_id = finish(tab)

    open_page(tab, "Train")
    tab.get_by_role("button", name="Train region model").click()
    expect(tab.get_by_role("button", name="Cancel")).to_be_visible()
    expect(tab.get_by_text("Trained regions on 4 photos of 4 patients.")).to_be_visible()

    open_page(tab, "Point map")
    expect(tab.locator(".scatterlayer .point")).to_have_count(384)
    tab.get_by_role("radio", name="Upload").click()
    pixels, mask = synthetic_tongue(399, "cancer")
    expect(tab.get_by_text("Choose or upload a photo.")).to_be_visible()
    tab.locator("input[type=file]").set_input_files(as_upload("new.jpg", pixels))
    share = int(re.search(r"(\d+)%", tab.get_by_text("of the tongue as abnormal").inner_text())[1])
    assert abs(share - 100 * (mask == 2).sum() / (mask > 0).sum()) < 5
    tab.locator(".scatterlayer .point").first.hover(force=True)
    expect(tab.locator(".hovertext")).to_contain_text(re.compile(r"Abnormal \d+%"))
    tab.get_by_text("Pixel map").click()
    expect(tab.locator(".js-plotly-plot image")).to_have_count(2)
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download picture").click()
    assert Path(download.value.path()).read_bytes().startswith(b"\x89PNG")

    open_page(tab, "Review")
    expect(tab.get_by_text("1 of 4")).to_be_visible()
    expect(tab.get_by_role("columnheader", name="IoU")).to_be_visible()

    open_page(tab, "Metrics")
    tab.get_by_role("radio", name="Test").click()
    tab.get_by_role("button", name="Run the final evaluation").click()
    expect(tab.get_by_text("On 1 photo of 1 patient")).to_be_visible()
    score = tab.get_by_test_id("stMetric").filter(has_text="Abnormal IoU").get_by_test_id("stMetricValue")
    assert float(score.inner_text()) > 0.5


def test_the_demo_is_one_button_with_a_progress_bar(visit):
    tab = visit(None)
    tab.get_by_role("button", name="Open the demo study").click()
    expect(tab.get_by_text("Synthetic demo study")).to_be_visible()
    expect(tab.get_by_text("Drawing synthetic tongues")).to_be_visible()
    tab.get_by_role("button", name="Cancel").click()
    expect(tab.get_by_role("button", name="Resume")).to_be_visible()
