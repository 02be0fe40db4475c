"""Recording an examination step by step. Every step is saved at once, so it can be left and resumed."""

import json
from collections.abc import Iterable, Mapping

from tongue_core.domain.care.checklist import Checklist, History, known_habits
from tongue_core.domain.care.decisions import Decision
from tongue_core.domain.dates import past_day
from tongue_core.domain.patient_ids import id_key
from tongue_core.errors import TongueMapError
from tongue_core.runtime.version import VERSION
from tongue_core.study.care.checklists import checklist_id, study_checklist
from tongue_core.study.care.examinations import Examination, get_examination, patient_examinations
from tongue_core.study.patients.people import NO_PATIENT, ensure_patient
from tongue_core.study.photos.photo_records import get_photo, set_date, set_site
from tongue_core.study.storage.database import Database, now

MOST_LETTERS = 500
"""In a reason, or in what a specialist found."""


def examined_patient(study: Database, code: str) -> int:
    """The patient whom the clinic calls `code`, added if new."""
    if id_key(code) in ("", id_key(NO_PATIENT)):
        raise TongueMapError("An examination needs a patient id: say whose it is.")
    return ensure_patient(study, code)


def start_examination(
    study: Database, code: str, day: str, reader_id: int | None = None, checklist: Checklist | None = None
) -> int:
    """Gives its id. One that this patient began that day and has not finished is resumed instead."""
    day = past_day(day, "examination")
    with study.transaction():
        patient_id, checklist = examined_patient(study, code), checklist or study_checklist(study)
        for begun in patient_examinations(study, patient_id):
            if not begun.finished and (begun.day, begun.checklist) == (day, checklist):
                return begun.id
        return study.write(
            "INSERT INTO examinations (patient_id, day, checklist_id, reader_id) VALUES (?, ?, ?, ?)",
            (patient_id, day, checklist_id(study, checklist), reader_id),
        )


def begin_with_history(
    study: Database,
    code: str,
    day: str,
    reader_id: int | None,
    flags: Iterable[str],
    habits: Mapping[str, str],
) -> Examination:
    """Start it whole or not at all. One that is resumed instead keeps the answers that it had."""
    with study.transaction():
        examination_id = start_examination(study, code, day, reader_id)
        add_to_history(study, examination_id, flags, habits)
        return get_examination(study, examination_id)


def add_to_history(
    study: Database, examination_id: int, flags: Iterable[str], habits: Mapping[str, str]
) -> None:
    """For someone who has not seen the earlier answers, and so cannot mean to take a red flag back."""
    with study.transaction():
        earlier = get_examination(study, examination_id).history or History()
        all_flags = [*(flag.name for flag in earlier.flags), *flags]
        record_history(study, examination_id, all_flags, {**earlier.habits, **habits})


def record_history(
    study: Database, examination_id: int, flags: Iterable[str], habits: Mapping[str, str] | None = None
) -> None:
    """`flags` names those that are present. `habits` gives a `Use` for each one that was asked."""
    with study.transaction():
        examination = get_examination(study, examination_id)
        named = examination.checklist.flags_named(flags)
        # The outcome has taken the person off the worklist, so a new red flag here would reach nobody.
        if examination.outcome and not set(named) <= set((examination.history or History()).flags):
            raise TongueMapError(
                "This examination's referral has an outcome: start a new one for a new red flag."
            )
        present = [flag.name for flag in named]
        study.write(
            "UPDATE examinations SET flags = ?, habits = ? WHERE id = ?",
            (json.dumps(present), json.dumps(known_habits(habits or {})), examination_id),
        )
        _note_model_decision(study, examination_id)


def link_photo(study: Database, examination_id: int, photo_id: int, view: str | None) -> None:
    """Make one of the patient's checked photos a part of the examination, or correct which view it is."""
    with study.transaction():
        checklist = get_examination(study, examination_id).checklist
        if view is not None:
            set_site(study, photo_id, checklist.view(view).site)
        study.write(
            """INSERT INTO examination_photos VALUES (:examination, :photo, :view, 1 + (
                   SELECT coalesce(max(position), 0) FROM examination_photos
                   WHERE examination_id = :examination))
               ON CONFLICT DO UPDATE SET view = :view""",
            {"examination": examination_id, "photo": photo_id, "view": view},
        )
        _note_model_decision(study, examination_id)


def correct_view(
    study: Database, examination_id: int, photo_id: int, view: str, *, swap: bool = False
) -> None:
    """With `swap`, the photos of `view` take this one's site, as when left and right were mixed up."""
    with study.transaction():
        photos = get_examination(study, examination_id).photos
        wrong = next((photo for photo in photos if photo.photo_id == photo_id), None)
        if wrong is None:
            raise TongueMapError("That photo is no longer in this examination: look again.")
        moves = {photo_id: view}
        if swap and wrong.view:
            exchanged = {view: wrong.view, wrong.view: view}
            moves = {photo.photo_id: exchanged[photo.view] for photo in photos if photo.view in exchanged}
        for moved_id, new_view in moves.items():
            link_photo(study, examination_id, moved_id, new_view)


def unlink_photo(study: Database, examination_id: int, photo_id: int) -> None:
    with study.transaction():
        study.write(
            "DELETE FROM examination_photos WHERE examination_id = ? AND photo_id = ?",
            (examination_id, photo_id),
        )
        _note_model_decision(study, examination_id)


def skip_view(study: Database, examination_id: int, view: str, reason: str) -> None:
    """A skipped site still counts as missing. A photo of it ends the skip."""
    reason = _required(reason, f"Say why the site “{view}” is skipped")
    with study.transaction():
        examination = get_examination(study, examination_id)
        skipped = examination.skipped | {examination.checklist.view(view).name: reason}
        study.write("UPDATE examinations SET skipped = ? WHERE id = ?", (json.dumps(skipped), examination_id))


def correct_day(study: Database, examination_id: int, day: str) -> None:
    """Its photos and its plan go to the new day with it."""
    day = past_day(day, "examination")
    with study.transaction():
        examination = get_examination(study, examination_id)
        if examination.outcome and examination.outcome.day < day:
            raise TongueMapError(
                f"Its referral has an outcome of {examination.outcome.day}: check both dates."
            )
        study.write("UPDATE examinations SET day = ? WHERE id = ?", (day, examination_id))
        study.write(
            "UPDATE plans SET day = ? WHERE patient_id = ? AND day = ?",
            (day, examination.patient.id, examination.day),
        )
        for photo in examination.photos:
            if get_photo(study, photo.photo_id).day == examination.day:
                set_date(study, photo.photo_id, day)


def finish_examination(study: Database, examination_id: int, *, reviewed: bool = False) -> Examination:
    """`reviewed` says that a clinician has seen its findings and its decision. It can still be corrected."""
    with study.transaction():
        study.write(
            """UPDATE examinations SET finished_at = coalesce(finished_at, ?), reviewed = reviewed OR ?,
               model_version = coalesce(model_version, ?) WHERE id = ?""",
            (now(), reviewed, VERSION, examination_id),
        )
        _note_model_decision(study, examination_id)
        return get_examination(study, examination_id)


def overrule(study: Database, examination_id: int, reader_id: int, decision: Decision, reason: str) -> None:
    reason = _required(reason, "Say why you overrule the decision")
    with study.transaction():
        grounds = sorted(finish_examination(study, examination_id, reviewed=True).grounds)
        study.write(
            "INSERT OR REPLACE INTO overrulings VALUES (?, ?, ?, ?, ?)",
            (examination_id, decision, reason, reader_id, json.dumps(grounds)),
        )


def take_back_overruling(study: Database, examination_id: int) -> None:
    study.write("DELETE FROM overrulings WHERE examination_id = ?", (examination_id,))


def record_outcome(
    study: Database,
    examination_id: int,
    day: str,
    *,
    attended: bool,
    confirmed: bool = False,
    found: str = "",
    closed: bool = False,
) -> None:
    """What came of a referral. `confirmed` says that the specialist found a lesion.

    `closed` is for someone who will not attend, and needs the reason in `found`.
    """
    day, closed = past_day(day, "outcome"), closed and not attended
    found = _required(found, "Say why this person will not attend") if closed else _tidied(found)
    if confirmed and not attended:
        raise TongueMapError("Nothing can be confirmed for someone who did not attend: check both answers.")
    with study.transaction():
        examination = get_examination(study, examination_id)
        if examination.conclusion.decision is not Decision.REFER:
            raise TongueMapError("This examination refers nobody, so it can have no outcome.")
        if day < examination.day:
            raise TongueMapError(f"The outcome is dated before its referral on {examination.day}: check it.")
        study.write(
            "INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?, ?)",
            (examination_id, attended, day, confirmed, found, closed),
        )


def remove_outcome(study: Database, examination_id: int) -> None:
    study.write("DELETE FROM outcomes WHERE examination_id = ?", (examination_id,))


def _note_model_decision(study: Database, examination_id: int) -> None:
    """It is kept as it stood, because a later version may decide by another rule."""
    examination = get_examination(study, examination_id)
    if examination.finished:
        decision = examination.by_the_model.decision
        study.write("UPDATE examinations SET model_decision = ? WHERE id = ?", (decision, examination_id))


def _required(text: str, request: str) -> str:
    if not text.strip():
        raise TongueMapError(f"{request}, in a few words.")
    return _tidied(text)


def _tidied(text: str) -> str:
    if len(text := " ".join(text.split())) > MOST_LETTERS:
        raise TongueMapError(f"That text has more than {MOST_LETTERS} characters: shorten it.")
    return text
