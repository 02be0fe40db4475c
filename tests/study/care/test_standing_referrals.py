"""Work on other pages, or a command that is run again, never leaves a wrong "nothing found"."""

import numpy as np
import pytest

from tests.care import examine_all_sites, photo_of
from tests.clinic import SHAPE, all_bytes
from tongue_core.domain.care.decisions import Decision, Verdict
from tongue_core.errors import TongueMapError
from tongue_core.jobs.examining import add_photo, examine_files
from tongue_core.reporting.patient.note import note_html
from tongue_core.study.care import recording
from tongue_core.study.care.examinations import get_examination
from tongue_core.study.care.plans import set_plan
from tongue_core.study.care.unconfirmed import start_under_typed_id
from tongue_core.study.care.verdicts import judge_finding
from tongue_core.study.corrections.erasing import erase_photos, withdraw_patient
from tongue_core.study.corrections.merging import merge_patients, unmerge_patient
from tongue_core.study.corrections.misfiled_examinations import move_examination
from tongue_core.study.corrections.reassigning import assign
from tongue_core.study.lesions.biopsies import record_histology
from tongue_core.study.lesions.lesion_records import patient_lesions
from tongue_core.study.patients.people import ensure_reader, look_up_patient
from tongue_core.study.readings.reading_log import Reading, save_mask
from tongue_core.study.worklist.listing import read_worklist
from tongue_core.study.worklist.referrals import examine_stray_photo


def listed(study):
    return [
        (one.patient.code, entry.reason) for one in read_worklist(study).patients for entry in one.entries
    ]


def reader(study):
    return ensure_reader(study, "Reader A").id


def outline(study, photo):
    mask = np.zeros(SHAPE, np.uint8)
    mask[60:80, 80:110] = 2
    save_mask(study, Reading(photo.photo_id, reader(study)), mask, "import")


def confirm(study, examination_id):
    (finding,) = [one for photo in get_examination(study, examination_id).photos for one in photo.findings]
    judge_finding(study, finding.id, reader(study), Verdict.CONFIRMED)


def test_a_lesion_that_the_finder_missed_refers_once_it_is_outlined(study):
    examination = examine_all_sites(study, "P1")
    outline(study, examination.photos[-1])
    note = note_html(study, examination.patient.id)
    assert "Palate: a clinician has outlined a lesion." in note and "No lesion was found" not in note
    assert listed(study) == [("P1", "refer")]
    assert recording.finish_examination(study, examination.id).model_decision == "nothing found"
    recording.overrule(study, examination.id, reader(study), Decision.NOTHING_FOUND, "A torus")
    assert listed(study) == []
    outline(study, examination.photos[0])
    assert listed(study) == [("P1", "refer")]


@pytest.mark.parametrize(("diagnosis", "expected"), [("cancer", [("P1", "refer")]), ("benign", [])])
def test_a_diagnosis_of_an_examined_photo_refers_by_its_role(study, diagnosis, expected):
    examination = examine_all_sites(study, "P1")
    record_histology(study, examination.photos[0].photo_id, reader(study), diagnosis)
    assert listed(study) == expected


def test_running_the_command_again_without_its_flag_keeps_the_flag(study):
    files = [("a.jpg", photo_of("", 1))]
    examine_files(study, "P1", files, flags=["ulcer"])
    assert examine_files(study, "P1", files)[0].conclusion.decision == "refer"


def test_the_photo_on_which_a_referral_rests_is_not_erased_until_its_finding_is_dismissed(study):
    examination, _ = examine_files(
        study, "P1", [("a.jpg", photo_of("", 1)), ("b.jpg", photo_of("lesion", 1))]
    )
    photo = examination.photos[1]
    with pytest.raises(TongueMapError, match="rests on photo-00002 alone"):
        erase_photos(study, [photo.photo_id])
    assert listed(study) == [("P1", "refer")]
    judge_finding(study, photo.findings[0].id, reader(study), Verdict.DISMISSED)
    assert erase_photos(study, [photo.photo_id]).done.startswith("Erased photo-00002")


def test_nor_is_it_erased_after_it_was_moved_to_another_patient(study):
    examination, _ = examine_files(study, "P1", [("b.jpg", photo_of("lesion", 1))])
    (photo,) = examination.photos
    assign(study, [photo.photo_id], patient="P2")
    with pytest.raises(TongueMapError, match="rests on photo-00001 alone"):
        erase_photos(study, [photo.photo_id])
    assert ("P2", "refer") in listed(study)
    examine_stray_photo(study, photo.photo_id)
    judge_finding(study, photo.findings[0].id, reader(study), Verdict.DISMISSED)
    assert erase_photos(study, [photo.photo_id]).done.startswith("Erased photo-00001")


def test_a_red_flag_is_not_added_where_an_outcome_would_keep_it_off_the_list(study):
    examination, _ = examine_files(study, "P1", [("a.jpg", photo_of("", 1))], flags=["ulcer"])
    recording.record_outcome(study, examination.id, examination.day, attended=True)
    recording.record_history(study, examination.id, ["ulcer"])
    with pytest.raises(TongueMapError, match="start a new one for a new red flag"):
        recording.record_history(study, examination.id, ["ulcer", "neck-lump"])
    recording.begin_with_history(study, "P1", examination.day, None, ["neck-lump"], {})
    assert listed(study) == [("P1", "refer")]


def test_a_phones_examination_is_named_on_the_note_and_leaves_no_stand_in_behind(study):
    patient_id = examine_all_sites(study, "ZEBRA").patient.id
    by_phone = start_under_typed_id(study, "ZEBRA", None)
    add_photo(study, by_phone, "Palate", "a.jpg", photo_of("lesion", 1))
    confirm(study, by_phone)
    assert "1 examination from a phone" in note_html(study, patient_id)
    move_examination(study, by_phone, "ZEBRA")
    assert "from a phone" not in note_html(study, patient_id) and len(patient_lesions(study, patient_id)) == 1
    withdraw_patient(study, "ZEBRA")
    assert b"zebra" not in all_bytes(study.folder).lower()


def test_a_mistyped_id_is_no_patient_once_it_is_corrected(study):
    examination = examine_all_sites(study, "P71", shows={"Palate": "lesion"})
    confirm(study, examination.id)
    move_examination(study, examination.id, "P17")
    assert look_up_patient(study, "P71") is None and listed(study) == [("P17", "refer")]


def test_an_examination_follows_a_new_date_for_all_of_its_photos(study):
    examination = examine_all_sites(study, "P1")
    photo_ids = [photo.photo_id for photo in examination.photos]
    assert "keeps its date" in assign(study, photo_ids[:1], date="2026-02-03")[0]
    assert get_examination(study, examination.id).day == examination.day
    assign(study, photo_ids, date="2026-02-03")
    assert get_examination(study, examination.id).day == "2026-02-03"


def test_unmerging_names_a_plan_that_may_be_the_other_patients(study):
    first, kept = examine_all_sites(study, "P1"), examine_all_sites(study, "P2").patient
    merge_patients(study, "P1", "P2")
    set_plan(study, kept.id, first.day, "See again", "2026-12-01")
    assert "P2 keeps what was entered since the merge (1 plan)" in unmerge_patient(study, "P1")[-1]
