"""What the helper can ask of one reading. No answer holds another reader's work, except to adjudicate."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

from tongue_core.jobs import suggesting
from tongue_core.study import adjudication, blinding, diagnoses, labelling, photos, readings, reassigning
from tongue_core.study.diagnoses import Basis
from tongue_core.study.people import get_reader
from tongue_core.study.photos import Photo
from tongue_core.study.readings import Reading
from tongue_core.study.store import Study
from tongue_ui.label import pictures, proposals
from tongue_ui.label.wire import Json, entry_json, parse_edit, regions_json


@dataclass(frozen=True)
class Opened:
    study: Study
    photo: Photo
    reading: Reading


def describe(at: Opened, _: Json) -> Json:
    """Everything that the page shows beside the strokes."""
    study, photo, reading = at.study, at.photo, at.reading
    sent_back = labelling.sent_back_comments(study, reading)
    has_model = suggesting.suggesting_model(study) is not None
    # A file's name often tells its diagnosis.
    blind = blinding.is_blind(study, reading)
    painted, unexcluded = study.rows(
        "SELECT count(revision_id), count(*) FROM photos WHERE excluded IS NULL"
    )[0]
    return {
        "title": photo.study_id,
        "origin": None if blind else f"Patient {photo.patient}, file {photo.name}",
        "progress": f"{painted:,} of {unexcluded:,} painted",
        "excluded": photo.excluded,
        "rules": study.setting("labelling_rules", ""),
        "sentBack": [asdict(each) for each in sent_back],
        "modelAllowed": has_model and not sent_back,
        "modelByDefault": has_model and labelling.model_helps_by_default(study, reading, photo),
        "diagnoses": diagnoses.study_diagnoses(study).classes,
        "diagnosis": None
        if reading.adjudication
        else diagnoses.own_diagnosis(study, photo.id, reading.reader_id),
        "revisions": [
            {"id": each.id, "time": each.created_at, "help": each.help}
            for each in labelling.own_revisions(study, reading)
        ],
        "readers": _begin_adjudication(at) if reading.adjudication else [],
    }


def prepare(at: Opened, _: Json) -> None:
    """Get ready to zoom and to suggest. Asked for once a photo is showing, so that it never delays that."""
    pictures.decoded(at.study, at.photo)
    proposals.warm_up(at.study, at.photo)


def save(at: Opened, sent: Json) -> Json:
    """Keep the browser's unsent work, and give back the log from where the browser's copy ends."""
    study, reading = at.study, at.reading
    labelling.save_edits(study, reading, [parse_edit(item) for item in sent["items"] if "action" in item])
    refusal = None
    for item in [item for item in sent["items"] if "diagnosis" in item][-1:]:
        # A class that was removed meanwhile must not hold up the strokes that follow it.
        if item["diagnosis"] in diagnoses.study_diagnoses(study).classes:
            diagnoses.add_diagnosis(
                study,
                reading.photo_id,
                reading.reader_id,
                item["diagnosis"],
                Basis(item["basis"]),
                adjudication=reading.adjudication,
            )
        else:
            refusal = "That diagnosis is no longer one of the study's classes: reload and choose again."
    log = [] if sent["known"] is None else readings.load_log(study, reading, sent["known"])
    return {
        "entries": [entry_json(entry) for entry in log],
        "draft": readings.is_draft(study, reading),
        "refusal": refusal,
    }


def finish(at: Opened, sent: Json) -> Json:
    # A reading that the reader has not seen in full is refused below, and that comes before any warning.
    current = readings.log_length(at.study, at.reading) == sent["seen"]
    if current and not sent["confirmed"] and (warning := _finish_warning(at)):
        return {"warning": warning}
    painted = labelling.conclude(at.study, at.reading, sent["seen"], at.photo.excluded).painted
    suggesting.refresh_when_due(at.study)
    return {"painted": painted}


def _finish_warning(at: Opened) -> str | None:
    log = readings.load_log(at.study, at.reading)
    painted = proposals.small_mask(log, at.photo)
    if at.reading.adjudication:
        return " ".join(adjudication.finish_warnings(at.study, at.reading, painted))
    tongue = proposals.tongue_if_known(at.study, at.photo)
    share = tongue is not None and labelling.unpainted_tongue(painted, tongue)
    return f"About {share:.0%} of the tongue is unpainted." if share else None


def _begin_adjudication(at: Opened) -> list[Json]:
    """Lay down what is agreed, and give each reader's side."""
    masks = adjudication.readers_masks(at.study, at.photo.id)
    said = adjudication.readers_diagnoses(at.study, at.photo.id)
    adjudication.begin(at.study, at.reading)
    return [
        {
            "id": reader_id,
            "name": get_reader(at.study, reader_id).name,
            "regions": regions_json(masks[reader_id]) if reader_id in masks else None,
            "diagnosis": said.get(reader_id),
        }
        for reader_id in {**masks, **said}
    ]


ACTIONS: dict[str, Callable[[Opened, Json], Json | bytes | None]] = {
    "describe": describe,
    "save": save,
    "finish": finish,
    "picture": lambda at, sent: pictures.crop_jpeg(at.study, at.photo, sent["box"], sent["longSide"]),
    "prepare": prepare,
    "outline": lambda at, _: proposals.outline(at.study, at.reading),
    "suggest": lambda at, sent: proposals.suggestion(at.study, at.reading, at.photo, sent["useModel"]),
    "restore": lambda at, sent: labelling.restore(at.study, at.reading, sent["revision"], sent["uid"]),
    "side": lambda at, sent: adjudication.side_with(
        at.study, at.reading, at.photo, sent["reader"], sent["uid"]
    ),
    "exclude": lambda at, sent: photos.exclude(at.study, at.photo.id, sent["reason"]),
    "include": lambda at, _: {"notes": reassigning.include_photos(at.study, [at.photo.id])},
}
