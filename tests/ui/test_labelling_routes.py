import io

import numpy as np
import pytest
from PIL import Image
from starlette.applications import Starlette
from starlette.testclient import TestClient

from tongue_core.jobs import suggesting
from tongue_core.runtime import worker
from tongue_core.study import preferences
from tongue_core.study.people import ensure_patient, ensure_reader
from tongue_core.study.photos import add_photo
from tongue_core.study.readings import Reading, list_revisions, load_log
from tongue_core.study.send_backs import send_back
from tongue_ui.label.api import ROUTES

STROKE = {"uid": "one", "action": "brush", "label": 1, "points": [[5, 5], [20, 20]], "width": 4}


@pytest.fixture
def ask(study, monkeypatch):
    """Posts to the reading of one photo, whose file holds a comment and is turned by its EXIF."""

    def no_worker(*_):
        raise RuntimeError("The worker is broken.")

    monkeypatch.setattr(worker, "call", no_worker)
    pixels = np.zeros((60, 40, 3), np.uint8)
    pixels[:30] = 255
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010E: "PRIVATE-MARKER"})
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", exif=exif)
    add_photo(study, file.getvalue(), "a.jpg", ensure_patient(study, "1"), (40, 60))
    preferences.remember(study)
    client = TestClient(Starlette(routes=ROUTES))
    base = f"/labelling/{preferences.study_key(study)}/{ensure_reader(study, 'Reader A').id}"
    photo = client.post(f"{base}/reading/find", json={"photo": None, "skipped": []}).json()["photo"]

    def post(action, mode="reading", **body):
        return client.post(f"{base}/{mode}/{photo['address']}/{action}", json=body)

    return post


def test_a_picture_is_upright_and_has_no_metadata(ask):
    reply = ask("picture", box=[20, 0, 60, 20], longSide=1000)
    picture = np.asarray(Image.open(io.BytesIO(reply.content)).convert("L"))
    assert picture.shape == (20, 40)
    assert picture[:, :8].max() < 30 and picture[:, 12:].min() > 225
    assert b"PRIVATE-MARKER" not in reply.content
    assert ask("picture", box=[0, 0, 61, 40], longSide=100).status_code == 400


@pytest.mark.parametrize(
    "change",
    [
        {"points": []},
        {"points": [[1, None]]},
        {"points": [[1, 2, 3]]},
        {"points": [[1, 1e12]]},
        {"width": 0},
        {"label": 9},
        {"action": "replace"},
        {"action": "fill", "mask": "bm90IGEgUE5H", "source": "outline"},
    ],
)
def test_what_cannot_be_painted_never_enters_the_log(ask, study, change):
    assert ask("save", items=[{**STROKE, **change}], known=0).status_code == 400
    assert load_log(study, Reading(1, 1)) == []


def test_kept_strokes_never_land_on_another_picture(ask, study):
    study.write("UPDATE photos SET sha256 = 'cropped'")
    assert ask("save", items=[STROKE], known=0).status_code == 410
    assert load_log(study, Reading(1, 1)) == []


def test_a_removed_class_does_not_hold_up_strokes(ask):
    items = [{"uid": "two", "diagnosis": "gone", "basis": "clinical"}, STROKE]
    reply = ask("save", items=items, known=0).json()
    assert "no longer" in reply["refusal"]
    assert reply["entries"] == [STROKE]


def test_finishing_works_without_the_worker(ask, study):
    ask("save", items=[STROKE], known=0)
    assert ask("finish", seen=1, confirmed=False).json() == {"painted": True}
    assert len(list_revisions(study, 1)) == 1


def test_a_photo_that_was_sent_back_gets_no_help_from_the_model(ask, study, monkeypatch):
    def suggest(_function, _study, _photo_id, painted, use_model):
        return suggesting.Proposal(painted, "model" if use_model else "strokes")

    monkeypatch.setattr(worker, "call", suggest)
    assert ask("suggest", useModel=True).json()["entry"]["source"] == "model"
    send_back(study, 1, 1, "regions", "")
    assert ask("suggest", useModel=True).json()["entry"]["source"] == "strokes"


def test_a_photo_that_was_read_once_cannot_be_adjudicated(ask):
    ask("save", items=[STROKE], known=0)
    ask("finish", seen=1, confirmed=True)
    assert "has not been read twice" in ask("describe", mode="adjudication").json()["error"]
