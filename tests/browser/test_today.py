"""Each reason entering and leaving Today, in a tab that stays open."""

from playwright.sync_api import expect

from tests.browser.widgets import click, press
from tests.care import DAY, examine_all_sites, use_stand_in_finder
from tests.worklists import RED, add_patch
from tongue_core.domain.care.checklist import DEFAULT_VIEWS, Checklist
from tongue_core.domain.dates import today
from tongue_core.domain.lesion_records.biopsies import Finding
from tongue_core.study.care.checklists import set_checklist
from tongue_core.study.care.plans import set_plan
from tongue_core.study.corrections.erasing import withdraw_patient
from tongue_core.study.lesions.biopsies import add_biopsy, correct_biopsy
from tongue_core.study.lesions.lesion_records import patient_lesions
from tongue_core.study.lesions.matching import confirm_new
from tongue_core.study.patients.patient_details import set_details
from tongue_core.study.patients.people import ensure_patient, ensure_reader, find_patient

FIRST, SECOND = "2026-01-05", "2026-04-06"
NAME = "Ann *Example*"


def add_one_of_each(study):
    """Gives the pending biopsy's id."""
    set_checklist(study, Checklist(DEFAULT_VIEWS[-1:]))
    for code, uid, change in (("P8", None, {}), ("P3", "a", {"side": 60}), ("P4", "a", {"colour": RED})):
        add_patch(study, code, FIRST, uid=uid)
        add_patch(study, code, SECOND, uid=uid, **change)
    (record,) = patient_lesions(study, add_patch(study, "P5", FIRST).patient_id)
    set_plan(study, ensure_patient(study, "P6"), FIRST, "Watch", SECOND)
    set_plan(study, ensure_patient(study, "P7"), FIRST, "", today())
    examine_all_sites(study, "P2", shows={"Palate": "dark"})
    set_details(study, examine_all_sites(study, "P1", flags=["ulcer"]).patient.id, {"name": NAME})
    return add_biopsy(study, record, ensure_reader(study, "A").id, Finding(date=DAY))


def test_each_reason_enters_and_leaves(study, visit, monkeypatch):
    use_stand_in_finder(monkeypatch)
    tab = visit(study, "today")
    rows, dialog = tab.locator('[class*="st-key-listed_"]'), tab.get_by_role("dialog")
    expect(tab.get_by_text("Nobody needs attention.")).to_be_visible()

    with study.transaction():
        biopsy_id = add_one_of_each(study)
    reasons = ["Referred", "Retake", "Grown", "Redder", "Biopsy pending", "Overdue", "P7", "Unmatched"]
    expect(rows).to_contain_text(reasons)
    expect(rows.nth(6)).to_contain_text("The review is")
    expect(rows.first).to_contain_text(NAME)
    expect(tab.get_by_text("waiting")).to_have_count(0)
    with visit(study) as home:
        expect(home.get_by_role("link", name="1 referred patient still to be seen")).to_be_visible()

    # What is typed in a dialog outlasts the changes behind it.
    press(tab, "Outcome")
    dialog.get_by_text("Did not attend, and").click()
    dialog.get_by_role("textbox", name="What was found").fill("No bus")
    with study.transaction():
        examine_all_sites(study, "P2", SECOND)
        correct_biopsy(study, biopsy_id, Finding("Keratosis", date=DAY))
        add_patch(study, "P6", today())
        confirm_new(study, patient_lesions(study, find_patient(study, "P8"))[1])
    expect(rows).to_have_count(4)
    click(dialog.get_by_role("button", name="Save"))
    expect(rows.first).to_contain_text("Did not attend on")
    expect(dialog).to_have_count(0)
    press(tab, "Outcome")
    expect(dialog.get_by_role("textbox", name="What was found")).to_have_value("No bus")
    dialog.get_by_text("Attended, and a lesion was confirmed").click()
    click(dialog.get_by_role("button", name="Save"))
    expect(rows).to_have_count(3)

    for code in ("P3", "P7"):
        expect(dialog).to_have_count(0)
        press(rows.filter(has_text=code), "Plan")
        dialog.get_by_role("textbox", name="Plan").fill("Book a biopsy")
        press(tab, "Save the plan")
        expect(rows.filter(has_text=code)).to_have_count(0)

    with tab.expect_download() as download:
        press(tab, "Save as CSV")
    assert download.value.path().read_text("utf-8-sig").splitlines()[1].startswith(f"P4,redder,{SECOND}")
    other = visit(study, "today")
    press(other, "P4")
    expect(other.get_by_text("against the mucosa beside it")).to_be_visible()
    other.close()
    withdraw_patient(study, "P4")
    expect(tab.get_by_text("Nobody needs attention.")).to_be_visible()
    press(tab, "Counts", "radio")
    expect(tab.get_by_test_id("stMetricValue")).to_have_text(["2", "1", "1", "1"])
