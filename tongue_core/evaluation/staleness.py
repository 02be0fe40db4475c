"""What has changed in the study since a model was trained."""

from tongue_core.domain.wording import counted
from tongue_core.evaluation.samples import learned_here
from tongue_core.jobs.training import training_filter
from tongue_core.study.diagnoses import study_diagnoses
from tongue_core.study.models import Kind, Model
from tongue_core.study.photos import count_photos
from tongue_core.study.store import Study


def changes_since_training(study: Study, model: Model) -> str | None:
    """A sentence, or None while the model still matches the study."""
    relabelled, excluded, moved, cropped = study.rows(
        f"""SELECT total(truth_id IS NOT {model.kind.truth_column}), count(excluded),
                   total(lessons.patient_id != photos.patient_id), total(lessons.cropped)
            FROM lessons JOIN photos ON photos.id = photo_id WHERE model_id = ?""",
        (model.id,),
    )[0]
    new = f"""{training_filter(model.kind)}
              AND photos.id NOT IN (SELECT photo_id FROM lessons WHERE model_id = :id)"""
    counts = {
        "relabelled": relabelled,
        "newly labelled": learned_here(study, model)
        and count_photos(study, new, {"id": model.id}, split=model.split),
        "excluded": excluded,
        "cropped": cropped,
        "moved to another patient": moved,
    }
    changes = [f"{counted(int(count), 'training photo')} {what}" for what, count in counts.items() if count]
    if model.saw_withdrawn:
        changes.append("a patient whom it saw withdrawn")
    if model.kind is Kind.SCREENING and set(model.settings["referable"]) != set(
        study_diagnoses(study).referable
    ):
        changes.append("other classes chosen for referral (its own are scored)")
    return f"Since this model was trained: {', '.join(changes)}." if changes else None
