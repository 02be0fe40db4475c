"""What a reader does to their own reading: save, restore, take help and finish."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tongue_core.domain.arrays import Mask, resize_mask
from tongue_core.domain.classes import Label
from tongue_core.domain.strokes import Action, Entry, in_effect, mask_entry, replay
from tongue_core.errors import TongueMapError
from tongue_core.study import readings, send_backs
from tongue_core.study.diagnoses import own_diagnosis
from tongue_core.study.photos import Photo
from tongue_core.study.readings import Reading, Revision
from tongue_core.study.store import Study

PROPOSALS = ("outline", "strokes", "model")
"""Where a proposed mask can come from."""
MUCH_UNPAINTED = 0.2
"""The share of the tongue from which finishing asks first."""


@dataclass(frozen=True)
class Edit:
    entry: Entry
    target: str | None = None
    """For an undo or a redo, the uid of the entry that the reader meant."""


def save_edits(study: Study, reading: Reading, edits: Sequence[Edit]) -> None:
    """Add to the log. Strokes from two tabs are all kept, but neither tab can undo the other's unseen."""
    if not edits:
        return
    with study.transaction():
        log = readings.load_log(study, reading)
        saved = {entry.uid for entry in log}
        for edit in edits:
            if edit.entry.uid not in saved and _hits_its_target(edit, log):
                log.append(edit.entry)
        readings.append(study, reading, log[len(saved) :])
        study.write("DELETE FROM diagnosed_only WHERE photo_id = ? AND reader_id = ?", reading.key[:2])


def own_revisions(study: Study, reading: Reading) -> list[Revision]:
    return [each for each in readings.list_revisions(study, reading.photo_id) if each.reading == reading]


def restore(study: Study, reading: Reading, revision_id: int, uid: str) -> None:
    """Go back to an earlier revision, as a step that can be undone."""
    if revision_id not in [revision.id for revision in own_revisions(study, reading)]:
        raise TongueMapError("That revision is not one of this reading's: choose another.")
    entry = mask_entry(Action.REPLACE, readings.load_mask(study, revision_id), "restored")
    readings.append(study, reading, [replace(entry, uid=uid)])


def sent_back_comments(study: Study, reading: Reading) -> list[send_backs.SendBack]:
    waiting = send_backs.waiting_for(study, reading.reader_id)
    return [each for each in waiting if each.photo_id == reading.photo_id]


def is_second_reading(study: Study, reading: Reading) -> bool:
    return any(each.reading != reading for each in readings.list_revisions(study, reading.photo_id))


def model_helps_by_default(study: Study, reading: Reading, photo: Photo) -> bool:
    """Not for a test patient of any split, nor where the model may have learned another reader's work."""
    sides = {
        side for (side,) in study.rows("SELECT side FROM sides WHERE patient_id = ?", (photo.patient_id,))
    }
    return bool(sides) and not (
        "test" in sides or is_second_reading(study, reading) or sent_back_comments(study, reading)
    )


def note_help(study: Study, reading: Reading, source: str) -> None:
    """Call before a reader sees a proposal: it counts as help even if they ignore it."""
    if source not in _help_shown(study, reading):
        study.write("INSERT OR IGNORE INTO help_shown VALUES (?, ?, ?)", (*reading.key[:2], source))


def finish_warning(painted: Mask, tongue: Mask | None) -> str | None:
    """Why a reader should look again before the unpainted part becomes other."""
    if not (painted == Label.NORMAL).any():
        return "Nothing is painted green. Is the rest normal tongue, or not tongue at all?"
    if tongue is not None:
        on_tongue = painted[resize_mask(tongue, *painted.shape) == Label.NORMAL]
        share = np.count_nonzero(on_tongue == Label.UNPAINTED) / max(1, on_tongue.size)
        if share >= MUCH_UNPAINTED:
            return f"About {share:.0%} of the tongue is unpainted, and would count as not tongue."
    return None


def conclude(study: Study, reading: Reading, entries_seen: int) -> bool:
    """Finish the reading as the reader sees it, and say whether it has any painting.

    A reading that has not changed gets no new revision, so that no model or score turns stale.
    """
    with study.transaction():
        log = readings.load_log(study, reading)
        if len(log) != entries_seen:
            raise TongueMapError("This reading was changed in another tab: look it over, then finish again.")
        if not in_effect(log):
            _conclude_unpainted(study, reading)
        elif readings.is_draft(study, reading):
            accepted = {entry.source for entry in log if entry.source in PROPOSALS}
            readings.finish(
                study,
                reading,
                help_had=list(accepted | _help_shown(study, reading)),
                accepted_unedited=_accepted_unedited(log),
            )
        # Finishing without a change is an answer too: the reader stands by their work.
        for sent in sent_back_comments(study, reading):
            send_backs.answer(study, reading.photo_id, reading.reader_id, sent.kind)
        return bool(in_effect(log))


def _conclude_unpainted(study: Study, reading: Reading) -> None:
    if own_revisions(study, reading):
        raise TongueMapError("Everything is undone: paint the photo, restore a revision, or exclude it.")
    if not own_diagnosis(study, reading.photo_id, reading.reader_id):
        raise TongueMapError("There is nothing to finish yet: paint the photo, diagnose it, or exclude it.")
    if not reading.adjudication:
        study.write("INSERT OR IGNORE INTO diagnosed_only VALUES (?, ?)", reading.key[:2])


def _hits_its_target(edit: Edit, log: list[Entry]) -> bool:
    if edit.entry.action not in (Action.UNDO, Action.REDO):
        return True
    done, undone = replay(log)
    stack = done if edit.entry.action is Action.UNDO else undone
    return bool(stack) and stack[-1].uid == edit.target


def _accepted_unedited(log: list[Entry]) -> bool:
    """A proposal was accepted and not painted over. Strokes that steered the model's are edits too."""
    entries = in_effect(log)
    proposed = [entry.source in PROPOSALS for entry in entries]
    if not any(proposed):
        return False
    since = 0 if any(entry.source == "model" for entry in entries) else proposed.index(True)
    return all(proposed[since:])


def _help_shown(study: Study, reading: Reading) -> set[str]:
    rows = study.rows("SELECT source FROM help_shown WHERE photo_id = ? AND reader_id = ?", reading.key[:2])
    return {source for (source,) in rows}
