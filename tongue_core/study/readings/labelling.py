"""What a reader does to their own reading: open it, save, restore, take help and finish."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tongue_core.domain.arrays import Mask
from tongue_core.domain.classes import Label
from tongue_core.domain.readings.strokes import (
    Action,
    Entry,
    Opinion,
    opinion_of,
    paint,
    painting_steps,
    replay,
)
from tongue_core.errors import TongueMapError
from tongue_core.study.patients.people import get_reader
from tongue_core.study.photos.conditions import SHOWS_LESION_GONE, with_ids
from tongue_core.study.photos.photo_records import Photo, count_photos, get_photo
from tongue_core.study.readings import blinding, diagnoses, reading_log, send_backs
from tongue_core.study.readings.agreement import OTHER_DIAGNOSES, OTHER_READINGS
from tongue_core.study.readings.reading_log import Reading, Revision
from tongue_core.study.storage.database import Database

BOX_OUTLINE, LAST_OUTLINE = "box outline", "last outline"
PROPOSALS = ("outline", "strokes", "model", BOX_OUTLINE, LAST_OUTLINE)
"""Where a proposed mask or outline can come from."""
_HISTOLOGY = "the histology"


@dataclass(frozen=True)
class Edit:
    entry: Entry
    target: str | None = None
    """For an undo or a redo, the uid of the entry that the reader meant."""


@dataclass(frozen=True)
class Finished:
    painted: bool
    news: str
    """A sentence on what has happened to the photo."""
    caveat: str | None = None
    """Says so, where the reading or a part of it did not change the ground truth."""


def reading_to_open(study: Database, photo_id: int, reader_id: int) -> Reading:
    """The reader's own reading, or their adjudication where that is what they would want to change."""
    own, adjudication = Reading(photo_id, reader_id), Reading(photo_id, reader_id, True)
    painter, diagnoser = _holders(study, photo_id)
    holders = {"regions": painter, "screening": diagnoser}
    if asked := sent_back_comments(study, own):
        # The reviewer means the ground truth, and only an adjudication can change another's.
        return own if all(holders[each.kind] in (own, None) for each in asked) else adjudication
    for reading in (own, adjudication):
        if reading_log.is_draft(study, reading):
            return reading
    adjudicated = painter is not None and (painter.adjudication or diagnoser == adjudication)
    return adjudication if adjudicated and not blinding.is_blind(study, own) else own


def save_edits(study: Database, reading: Reading, edits: Sequence[Edit], sha256: str | None = None) -> None:
    """Add to the log. Strokes from two tabs are all kept, but neither tab can undo the other's unseen.

    `sha256` is that of the picture on which the edits were made.
    """
    if not edits:
        return
    with study.transaction():
        if sha256 and get_photo(study, reading.photo_id).sha256 != sha256:
            raise TongueMapError("This photo has been cropped meanwhile: reload the page.")
        # Only an undo or a redo depends on the log, which takes longer to read than a stroke does to save.
        has_steps = any(edit.entry.action in (Action.UNDO, Action.REDO) for edit in edits)
        log = reading_log.load_log(study, reading) if has_steps else []
        saved, known = {entry.uid for entry in log}, len(log)
        for edit in edits:
            if edit.entry.uid not in saved and _hits_its_target(edit, log):
                log.append(edit.entry)
        reading_log.append(study, reading, log[known:])


def own_revisions(study: Database, reading: Reading) -> list[Revision]:
    return [each for each in reading_log.list_revisions(study, reading.photo_id) if each.reading == reading]


def restore(study: Database, reading: Reading, revision_id: int, uid: str) -> None:
    """Go back to an earlier revision's paint and lesions, as a step that can be undone."""
    if revision_id not in [revision.id for revision in own_revisions(study, reading)]:
        raise TongueMapError("That revision is not one of this reading's: choose another.")
    reading_log.append(
        study, reading, [replace(reading_log.revision_entry(study, revision_id, "restored"), uid=uid)]
    )


def sent_back_comments(study: Database, reading: Reading) -> list[send_backs.SendBack]:
    waiting = send_backs.waiting_for(study, reading.reader_id)
    return [each for each in waiting if each.photo_id == reading.photo_id]


def model_helps_by_default(study: Database, reading: Reading, photo: Photo) -> bool:
    """Not for a test patient of any split, nor where a model may have learned what another reader said."""
    subsets = {
        subset for (subset,) in study.rows("SELECT side FROM sides WHERE patient_id = ?", (photo.patient_id,))
    }
    painted_by_others = any(each.reading != reading for each in reading_log.list_revisions(study, photo.id))
    return bool(subsets) and not (
        "test" in subsets
        or painted_by_others
        or is_second_reading(study, reading)
        or sent_back_comments(study, reading)
    )


def is_second_reading(study: Database, reading: Reading) -> bool:
    """Whether another reader has painted or diagnosed the photo, and this one has finished no reading."""
    return blinding.is_blind(study, reading) and any(_holders(study, reading.photo_id))


def shows_mucosa(painted: Mask) -> bool:
    """Whether anything is green, blue or yellow. Red alone says no more than no paint does."""
    return bool(np.any((painted != Label.UNPAINTED) & (painted != Label.OTHER)))


def has_painting(study: Database, reading: Reading, photo: Photo, log: list[Entry]) -> bool:
    """Whether finishing would give a painting, and not a diagnosis alone.

    Paint that was all erased again is none. But to erase a finished painting says that it was wrong.
    """
    if not painting_steps(log):
        return False
    corrects = own_revisions(study, reading) or (reading.adjudication and photo.revision_id)
    return bool(corrects) or shows_mucosa(paint(log, (photo.height, photo.width)))


def note_help(study: Database, reading: Reading, source: str) -> None:
    blinding.note_help(study, reading.reader_id, [reading.photo_id], source)


def check_seen(study: Database, reading: Reading, entries_seen: int, excluded_seen: str | None) -> None:
    """Refuse to finish what the reader's tab has not shown."""
    if reading_log.log_length(study, reading) != entries_seen:
        raise TongueMapError("This reading was changed in another tab: look it over, then finish again.")
    if get_photo(study, reading.photo_id).excluded and not excluded_seen:
        raise TongueMapError(
            "This photo was excluded in another tab: include it again, or go on to the next."
        )


def conclude(
    study: Database, reading: Reading, entries_seen: int, excluded_seen: str | None = None
) -> Finished:
    """Finish the reading as the reader sees it: paint, lesions and diagnosis together, or none of them.

    A part that has not changed is not stored again, so that no model or score turns stale.
    """
    with study.transaction():
        check_seen(study, reading, entries_seen, excluded_seen)
        log, before = reading_log.load_log(study, reading), get_photo(study, reading.photo_id)
        painted, opinion = has_painting(study, reading, before, log), opinion_of(log)
        sent_back = sent_back_comments(study, reading)
        if not painted and own_revisions(study, reading):
            raise TongueMapError(
                "All the paint is undone: paint the photo, restore a revision, or exclude it."
            )
        # An adjudicator, or a reader whom a reviewer has asked, may let the ground truth stand as it is.
        may_add_nothing = reading.adjudication or sent_back or reading_log.finished_opinion(study, reading)
        shows_it_gone = count_photos(study, with_ids([before.id]) & SHOWS_LESION_GONE)
        if not (painted or opinion or may_add_nothing or shows_it_gone):
            raise TongueMapError(
                "There is nothing to finish yet: paint the photo, diagnose it, or exclude it."
            )
        if not painted and (erased := tuple(step.uid for step in painting_steps(log))):
            # Strokes that left nothing behind must not keep the reading a draft.
            reading_log.append(study, reading, [Entry(Action.DIAGNOSE, opinion=opinion, replaces=erased)])
        rediagnosed = opinion != reading_log.finished_opinion(study, reading)
        repainted = painted and reading_log.painting_changed(study, reading, log, [reading_log.REOPENED])
        if opinion or rediagnosed:
            diagnoses.count_opinion(study, reading, opinion)
        if repainted:
            helped = {entry.source for entry in log if entry.source in PROPOSALS}
            helped |= blinding.help_shown(study, reading.reader_id, reading.photo_id)
            helped.discard(OTHER_DIAGNOSES)
            helped -= {OTHER_READINGS} if reading.adjudication else set()
            reading_log.finish(
                study, reading, help_had=list(helped), accepted_unedited=_accepted_unedited(log)
            )
        reading_log.update_draft(study, reading)
        study.write("DELETE FROM diagnosed_only WHERE photo_id = ? AND reader_id = ?", reading.key[:2])
        if (opinion or shows_it_gone) and not painted and not reading.adjudication:
            study.write("INSERT INTO diagnosed_only VALUES (?, ?)", reading.key[:2])
        # Finishing without a change is an answer too: the reader stands by the labels.
        for sent in sent_back:
            send_backs.answer(study, reading.photo_id, reading.reader_id, sent.kind)
        if shows_it_gone and not (painted or rediagnosed or sent_back):
            return Finished(False, f"{before.study_id} is finished: it shows that the lesion is gone.")
        news = _news(before, painted, opinion, rediagnosed, answered=bool(sent_back))
        return Finished(painted, news, _caveat(study, reading, before, repainted, rediagnosed))


def why_outranked(study: Database, reading: Reading) -> str | None:
    """Says where only an adjudication could change the ground truth, as far as the reader may know."""
    if is_second_reading(study, reading):
        if blinding.has_seen_others(study, reading):
            return (
                "This is a second reading. You have seen the first, so it will not count towards agreement."
            )
        hidden = "This is a second reading. The first stays hidden."
        painted = reading_log.painting_reading(study, reading.photo_id)
        return hidden if painted else f"{hidden} It has no paint, so yours will count."
    parts = _outranked_parts(study, reading)
    said = [f"The ground truth's {part} is {by}." for part, by in parts.items() if by != _HISTOLOGY]
    return " ".join(said) or None


def adjudicated_diagnosis(study: Database, reading: Reading) -> str | None:
    """Says what an adjudication has made the photo's diagnosis, and who did, unless the reader is blind."""
    holder = diagnoses.diagnosing_reading(study, reading.photo_id)
    if not (holder and holder.adjudication) or blinding.is_blind(study, reading):
        return None
    opinion, author = reading_log.finished_opinion(study, holder), get_reader(study, holder.reader_id)
    return (
        f"{author.name} adjudicated the diagnosis as {opinion.diagnosis} ({opinion.basis})."
        if opinion
        else None
    )


def _news(photo: Photo, painted: bool, opinion: Opinion | None, rediagnosed: bool, *, answered: bool) -> str:
    if painted:
        outcome = "is finished"
    elif opinion:
        outcome = "is finished, with a diagnosis only"
    else:
        outcome = "no longer has your diagnosis" if rediagnosed else "is left as it was"
    return f"{photo.study_id} {outcome}." + (" The reviewer has your answer." if answered else "")


def _outranked_parts(study: Database, reading: Reading) -> dict[str, str]:
    """For "painting" and "diagnosis": what stays the ground truth, however this reading is changed."""
    outranked = {}
    for part, holder in zip(("painting", "diagnosis"), _holders(study, reading.photo_id), strict=True):
        if holder and holder != reading and not reading.adjudication:
            whose = "adjudication" if holder.adjudication else "reading"
            outranked[part] = f"the {whose} by {get_reader(study, holder.reader_id).name}"
    if diagnoses.histology_of(study, reading.photo_id):
        outranked["diagnosis"] = _HISTOLOGY
    return outranked


def _caveat(
    study: Database, reading: Reading, before: Photo, repainted: bool, rediagnosed: bool
) -> str | None:
    changed = {"painting": repainted, "diagnosis": rediagnosed}
    kept = {part: by for part, by in _outranked_parts(study, reading).items() if changed[part]}
    after = get_photo(study, before.id)
    if (after.revision_id, after.diagnosis_id) == (before.revision_id, before.diagnosis_id):
        holders = " and ".join(dict.fromkeys(kept.values()))
        return (
            f"The ground truth has not changed: it is {holders}."
            if kept
            else "The ground truth has not changed."
        )
    return " ".join(f"The ground truth's {part} is still {by}." for part, by in kept.items()) or None


def _holders(study: Database, photo_id: int) -> tuple[Reading | None, Reading | None]:
    return reading_log.painting_reading(study, photo_id), diagnoses.diagnosing_reading(study, photo_id)


def _hits_its_target(edit: Edit, log: list[Entry]) -> bool:
    if edit.entry.action not in (Action.UNDO, Action.REDO):
        return True
    done, undone = replay(log)
    stack = done if edit.entry.action is Action.UNDO else undone
    return bool(stack) and stack[-1].uid == edit.target


def _accepted_unedited(log: list[Entry]) -> bool:
    """A proposal was accepted and not painted over. Strokes that steered the model's are edits too."""
    entries = [entry for entry in painting_steps(log) if entry.action is not Action.MARK]
    proposed = [entry.source in PROPOSALS for entry in entries]
    if not any(proposed):
        return False
    since = 0 if any(entry.source == "model" for entry in entries) else proposed.index(True)
    return all(proposed[since:])
