import base64
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

from tests.care import DAY, OUTLINE, examine_all_sites, use_stand_in_finder
from tongue_core.domain.care.decisions import Decision, Verdict
from tongue_core.reporting.patient.note import note_html
from tongue_core.study.care import recording
from tongue_core.study.care.plans import set_plan
from tongue_core.study.care.verdicts import judge_finding
from tongue_core.study.corrections.reassigning import move_photo
from tongue_core.study.patients.people import ensure_patient, ensure_reader
from tongue_core.study.readings import blinding
from tongue_core.study.readings.reading_log import Reading

PATIENT = 1


@pytest.fixture(autouse=True)
def stand_in_finder(monkeypatch):
    use_stand_in_finder(monkeypatch)


def read(study, reader_id=None):
    page = BeautifulSoup(note_html(study, PATIENT, reader_id), "html.parser").body
    return " ".join(page.get_text().split()), page.select(".decision img")


def test_a_red_flag_alone_gets_a_note_with_the_history_and_the_plan(study):
    reader = ensure_reader(study, "Dr A").id
    recording.begin_with_history(study, "P1", DAY, reader, ["neck-lump"], {"tobacco": "current"})
    set_plan(study, PATIENT, DAY, "Ultrasound <soon>", "2026-03-16")
    text, pictures = read(study)
    for expected in (
        "Examination of 2 Mar 2026 (not finished): refer",
        "Red flag: A lump in the neck",
        "Tobacco: current. Areca nut: not asked.",
        "Ultrasound <soon>. Next review on 16 Mar 2026.",
        "Signature",
    ):
        assert expected in text
    assert not pictures and "No lesion" not in text


def test_a_finding_is_pictured_with_no_outline_and_a_later_examination_does_not_hide_it(study):
    referred = examine_all_sites(study, "P1", shows={"Palate": "lesion"})
    examine_all_sites(study, "P1", "2026-04-01")
    text, (picture,) = read(study)
    assert "1 Apr 2026: nothing found" in text and "2 Mar 2026: refer" in text
    assert "Palate. Finding 1 is not yet confirmed." in text and "Not yet outlined: 1 photo," in text
    drawing = ElementTree.fromstring(base64.b64decode(picture["src"].partition(",")[2]))
    corners = drawing.find(".//{*}polygon").get("points").split()
    assert {tuple(map(float, corner.split(","))) for corner in corners} == set(OUTLINE)
    recording.record_outcome(study, referred.id, "2026-03-20", attended=True)
    assert "2 Mar 2026: refer" not in read(study)[0]


def test_a_finding_that_was_moved_here_out_of_an_examination_is_pictured(study):
    ensure_patient(study, "P1")
    photo = examine_all_sites(study, "P2", shows={"Palate": "lesion"}).photos[-1]
    move_photo(study, photo.photo_id, PATIENT)
    text, pictures = read(study)
    assert "Findings on further photos: refer" in text and len(pictures) == 1


def test_an_overruled_decision_has_the_models_beside_it(study):
    examination = examine_all_sites(study, "P1")
    recording.overrule(study, examination.id, ensure_reader(study, "Dr A").id, Decision.REFER, "Feels hard")
    text = read(study)[0]
    assert "2 Mar 2026: refer" in text and "Decided by Dr A: Feels hard." in text
    assert "decided: nothing found." in text


def test_a_colleague_who_only_sees_patients_gets_the_note_and_it_is_recorded(study):
    photo = examine_all_sites(study, "P1", shows={"Palate": "lesion"}).photos[-1]
    judge_finding(study, photo.findings[0].id, ensure_reader(study, "A").id, Verdict.CONFIRMED)
    colleague = ensure_reader(study, "B").id
    assert "Lesion 1" in read(study, colleague)[0]
    assert blinding.has_seen_others(study, Reading(photo.photo_id, colleague))
