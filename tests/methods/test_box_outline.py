import cv2
import numpy as np
import pytest
from PIL import Image

import tongue_core as tm
from tongue_core.demo.pictures import synthetic_tongue
from tongue_core.methods import box_outline
from tongue_core.networks import sam
from tongue_core.networks.sam import Click

BOX = (262, 208, 338, 262)


def with_patch():
    pixels = synthetic_tongue(1, "normal")[0].copy()
    truth = cv2.ellipse(np.zeros(pixels.shape[:2], np.uint8), (300, 235), (40, 22), 20, 0, 360, 1, -1) > 0
    truth[205:235, 300:312] = False  # a notch, which a guess from the box alone would fill
    pixels[truth] = 240, 232, 222
    return pixels, truth


def iou(said, truth):
    return (said & truth).sum() / (said | truth).sum()


def test_a_box_gives_the_outline_in_the_upright_photo(tmp_path):
    pixels, truth = with_patch()
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(pixels)).save(tmp_path / "turned.jpg", exif=exif, quality=95)
    said = tm.outline_lesion(tmp_path / "turned.jpg", BOX)
    assert said.dtype == bool
    assert iou(said, truth) > 0.85
    assert not said[220, 306]


def test_a_small_lesion_in_a_large_photo_is_outlined_as_sharply():
    pixels, truth = with_patch()
    margins = (2000, 500), (300, 3000)
    said = tm.outline_lesion(np.pad(pixels, (*margins, (0, 0)), "edge"), np.add(BOX, (300, 2000) * 2))
    assert iou(said, np.pad(truth, margins)) > 0.85


def test_every_click_is_heeded_even_where_the_network_disagrees(monkeypatch):
    logits = np.full((4, 128, 128), -9, np.float32)
    logits[:, 48:70, 48:80] = 9
    logits[:, 52:54, 52:54] = -9  # a highlight
    logits[:, 80:82, 46:48] = 9  # a speck
    monkeypatch.setattr(sam, "decode", lambda *prompt: (logits, None))

    def outline(*clicks):
        prompt = box_outline.make_prompt((384, 384), (128, 128, 256, 256), clicks)
        outlines = box_outline.trace(None, prompt)
        return len(outlines), box_outline.filled(outlines, (384, 384))

    pieces, plain = outline()
    assert pieces == 1 and plain[159, 159] and plain[180, 200] and not plain[243, 141]
    pieces, clicked = outline(Click(200, 180, False), Click(240, 245, True), Click(5, 5, False))
    assert pieces == 2 and clicked[245, 240] and not clicked[180, 200]
    assert cv2.connectedComponents((~clicked).view(np.uint8), connectivity=4)[0] == 3  # one closed hole
    logits[:] = -9
    assert outline()[0] == 0


def test_a_click_beyond_the_box_widens_it():
    clicks = [Click(150, 20, True), Click(290, 190, False)]
    assert box_outline.make_prompt((200, 300), (100, 90, -40, 50), clicks).box == (0, 20, 150, 90)


@pytest.mark.parametrize(
    "box", [(1, 2, 3), (0, 0, 50, float("nan")), (10, 10, 10, 40), (700, 0, 900, 50), "abcd", None]
)
def test_what_is_no_box_on_the_photo_is_refused(box):
    with pytest.raises(tm.TongueMapError, match="box"):
        tm.outline_lesion(np.zeros((60, 80, 3), np.uint8), box)
