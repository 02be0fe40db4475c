"""Which of a study's photos a model may learn from, and how they are assigned to folds."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from tongue_core.domain.examples import FOLDS
from tongue_core.domain.patients import patient_diagnosis
from tongue_core.domain.subsets import DEFAULT_SPLIT, Subset
from tongue_core.errors import TongueMapError
from tongue_core.study.classes import diagnosed_healthy, study_diagnoses
from tongue_core.study.models import Kind, Model, TrainingPhoto, learned_here, taught_photos
from tongue_core.study.photos.conditions import (
    DIAGNOSED,
    INCLUDED,
    PAINTED,
    TRAINING_SUBSET,
    Condition,
    with_ids,
)
from tongue_core.study.photos.photo_records import Photo, count_photos, select_photos
from tongue_core.study.splits.near_copies import near_copy_circles, settle_subsets
from tongue_core.study.splits.subsets import fix_subsets, held_out_photos, require_split, seeded_rank
from tongue_core.study.storage.database import Database

FEWEST_PATIENTS = 3
VALIDATION_SHARE = 0.3
WITH_HEALTHY = "learned_from_healthy"
"""The setting of a region model that also learned from unpainted photos which are diagnosed normal."""

_RELABELLED = {
    # A revision that changes only a lesion's details teaches the same as the one before it.
    Kind.REGIONS: """truth_id IS NOT revision_id AND NOT EXISTS (
        SELECT 1 FROM revisions AS taught JOIN revisions AS today USING (mask, boxes)
        WHERE taught.id = truth_id AND today.id = revision_id)""",
    Kind.SCREENING: "truth_id IS NOT diagnosis_id",
}


@dataclass(frozen=True)
class Changes:
    """How many of a model's training photos are no longer as they were, and how many more there now are."""

    relabelled: int
    newly_labelled: int
    excluded: int
    cropped: int
    moved: int
    held_out: int


def labelled(kind: Kind) -> Condition:
    return PAINTED if kind is Kind.REGIONS else DIAGNOSED


def trainable(study: Database, kind: Kind, split: str = DEFAULT_SPLIT, *, healthy: bool = False) -> Condition:
    """The photos that a model may learn from. Select them with the same `split`.

    With `healthy`, a photo that is diagnosed normal needs no painting. A photo that a hold-out's rule
    names is never among them, even if its patient was already a training patient.
    """
    known = labelled(kind) | diagnosed_healthy(study) if healthy else labelled(kind)
    return TRAINING_SUBSET & INCLUDED & known & ~with_ids(held_out_photos(study, split))


def count_training_photos(
    study: Database, kind: Kind, split: str = DEFAULT_SPLIT, *, healthy: bool = False
) -> int:
    return count_photos(study, trainable(study, kind, split, healthy=healthy), split=split)


def training_photos(
    study: Database, kind: Kind, split: str = DEFAULT_SPLIT, *, healthy: bool = False
) -> list[Photo]:
    """The photos to train on now. From here on, every labelled patient keeps their subset."""
    require_split(study, split)
    with study.transaction():
        settle_subsets(study)
        photos = select_photos(study, trainable(study, kind, split, healthy=healthy), split=split)
        patients = len({photo.patient_id for photo in photos if kind.truth_of(photo)})
        if patients < FEWEST_PATIENTS:
            raise TongueMapError(
                f"Training needs at least {FEWEST_PATIENTS} training patients with {kind.label_words}, "
                f"and the study has {patients}: label more photos first."
            )
        rows = study.rows(
            f"SELECT DISTINCT patient_id FROM photos WHERE ({(labelled(kind) | DIAGNOSED).sql})"
        )
        fix_subsets(study, split, [patient_id for (patient_id,) in rows])
    return photos


def assign_folds(
    study: Database, photos: Sequence[Photo], kind: Kind, earlier: Model | None = None
) -> list[TrainingPhoto]:
    """Assign the patients, sorted by diagnosis and then shuffled, to folds and a validation share.

    Patients who share a near copy stay together. So that every fold of a region model has paint to learn
    from, the patients with no painted photo are assigned after the others. Patients stay in the folds that
    an `earlier` model had them in, as far as that leaves the folds even.
    """
    seed, circles, diagnoses = study.seed, near_copy_circles(study), study_diagnoses(study)
    groups: dict[int, list[Photo]] = defaultdict(list)
    for photo in photos:
        groups[circles.get(photo.patient_id, photo.patient_id)].append(photo)
    if len(groups) < 2:
        raise TongueMapError("The training photos are all copies of one another: add other patients' photos.")

    def place(group: list[Photo]) -> tuple[bool, str, bytes]:
        diagnosis = patient_diagnosis((photo.diagnosis for photo in group), diagnoses)
        return not any(map(kind.truth_of, group)), diagnosis or "", seeded_rank(seed, group[0].patient)

    stated = len({photo.subset for photo in photos}) > 1
    ordered = sorted(groups.values(), key=place)
    before = {one.photo_id: one.fold for one in taught_photos(study, earlier)} if earlier else {}
    folds = even_folds(
        [place(group)[:2] for group in ordered],
        [next((before[photo.id] for photo in group if photo.id in before), None) for group in ordered],
    )
    assigned = {}
    for turn, (group, fold) in enumerate(zip(ordered, folds, strict=True)):
        due = round((turn + 1) * VALIDATION_SHARE) > round(turn * VALIDATION_SHARE)
        validation = group[0].subset is Subset.VALIDATION if stated else due
        for photo in group:
            assigned[photo.id] = TrainingPhoto(
                photo.id, photo.patient_id, kind.truth_of(photo), fold, validation
            )
    return [assigned[photo.id] for photo in photos]


def even_folds(strata: Sequence[Hashable], earlier: Sequence[int | None]) -> list[int]:
    """A fold for each patient: their earlier one if it has room, and else the one with fewest like them.

    >>> even_folds("aaaabbb", [None] * 7), even_folds("aaaa", [3, None, 0, 0])
    ([0, 1, 2, 3, 4, 0, 1], [3, 1, 0, 2])
    """
    room = {stratum: math.ceil(count / FOLDS) for stratum, count in Counter(strata).items()}
    alike: Counter[tuple[Hashable, int]] = Counter()
    sizes, folds = [0] * FOLDS, {}

    def seat(patient: int, fold: int) -> None:
        folds[patient] = fold
        alike[strata[patient], fold] += 1
        sizes[fold] += 1

    for patient, (stratum, fold) in enumerate(zip(strata, earlier, strict=True)):
        if fold is not None and alike[stratum, fold] < room[stratum] and sizes[fold] * FOLDS < len(strata):
            seat(patient, fold)
    for patient, stratum in enumerate(strata):
        if patient not in folds:
            seat(patient, min((alike[stratum, fold], sizes[fold], fold) for fold in range(FOLDS))[2])
    return [folds[patient] for patient in range(len(strata))]


def changes_of(study: Database, model: Model) -> Changes:
    taught = Condition("photos.id IN (SELECT photo_id FROM training_photos WHERE model_id = ?)", (model.id,))
    healthy = diagnosed_healthy(study)
    relabelled, excluded, cropped, moved = study.rows(
        f"""SELECT total({_RELABELLED[model.kind]} OR truth_id IS NULL AND {(~healthy).sql}),
                   count(excluded), total(cropped), total(training_photos.patient_id != photos.patient_id)
            FROM training_photos JOIN photos ON photos.id = training_photos.photo_id
            LEFT JOIN diagnoses ON diagnoses.id = diagnosis_id WHERE model_id = ?""",
        (*healthy.values, model.id),
    )[0]
    could_train = trainable(study, model.kind, model.split, healthy=model.settings.get(WITH_HEALTHY, False))
    return Changes(
        int(relabelled),
        count_photos(study, could_train & ~taught, split=model.split) if learned_here(study, model) else 0,
        excluded,
        int(cropped),
        int(moved),
        count_photos(study, taught & with_ids(held_out_photos(study, model.split))),
    )
