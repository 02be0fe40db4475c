"""A study's trained models, and the record of what each one learned from."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, fields
from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from tongue_core.domain.answers import Parameters
from tongue_core.errors import TongueMapError
from tongue_core.runtime.files import write_atomically
from tongue_core.study.classes import with_study_roles
from tongue_core.study.photos.photo_records import Photo, content_hash
from tongue_core.study.storage.database import Database, now

OUTLINE = "outline"
FINDER = "finder"
"""The names of the built-in models."""
SUGGESTIONS = "suggestions"
"""The region model that the Label page refreshes by itself. It is not listed."""
KEEPS_FOLDS = "keeps_folds"
"""The setting of a model that holds a fit without each fold, and gives out-of-fold answers when asked."""


class Kind(StrEnum):
    REGIONS = "regions"
    SCREENING = "screening"

    @property
    def truth_column(self) -> str:
        """The column of `photos`, and field of `Photo`, that names this kind's ground truth."""
        return "revision_id" if self is Kind.REGIONS else "diagnosis_id"

    @property
    def label_words(self) -> str:
        return "a finished reading" if self is Kind.REGIONS else "a diagnosis"

    def truth_of(self, photo: Photo) -> int | None:
        """The id of the photo's revision or diagnosis."""
        return getattr(photo, self.truth_column)


@dataclass(frozen=True, repr=False)
class Model:
    id: int
    name: str
    kind: Kind
    method: str
    split: str
    sha256: str
    settings: dict[str, Any] = field(hash=False)
    saw_withdrawn: bool
    created_at: str

    def __repr__(self) -> str:
        what = "region" if self.kind is Kind.REGIONS else "screening"
        return f"The {what} model {self.name!r} (method {self.method}, saved on {self.created_at[:10]})."


@dataclass(frozen=True)
class TrainingPhoto:
    """One training photo, as it stood when the model was trained."""

    photo_id: int
    patient_id: int
    truth_id: int | None
    """None where a region model learned from a photo that is diagnosed normal and has no painting."""
    fold: int
    validation: bool


def model_path(study: Database, sha256: str) -> Path:
    return study.folder / "models" / f"{sha256}.safetensors"


def check_name(name: str) -> str:
    """The name, tidied, if a user's model may have it."""
    if not name.strip() or name.strip().casefold() in (OUTLINE, FINDER, SUGGESTIONS):
        raise TongueMapError(f"A model cannot be named {name!r}: choose another name.")
    return name.strip()


def check_kind(study: Database, name: str, kind: Kind) -> None:
    """A new model takes over a name only from an earlier model of its own kind."""
    if (holder := find_model(study, name)) and holder.kind is not kind:
        raise TongueMapError(
            f"{holder.name!r} is the name of a model for {holder.kind}: choose another name."
        )


def save_model(
    study: Database,
    name: str,
    kind: Kind,
    method: str,
    split: str,
    parameters: Parameters,
    taught: Sequence[TrainingPhoto] = (),
    *,
    saw_withdrawn: bool = False,
) -> Model:
    """An earlier model of this name is kept, as `name.1`, `name.2` and so on."""
    data = safetensors.numpy.save(
        {key: np.asarray(array, order="C") for key, array in parameters.arrays.items()}
    )
    write_atomically(model_path(study, content_hash(data)), data)
    with study.transaction() as db:
        check_kind(study, name, kind)
        if find_model(study, name):
            kept_as = next(f"{name}.{n}" for n in count(1) if not find_model(study, f"{name}.{n}"))
            db.execute("UPDATE models SET name = ? WHERE name = ?", (kept_as, name))
        present = {photo_id for (photo_id,) in db.execute("SELECT id FROM photos")}
        kept = [one for one in taught if one.photo_id in present]
        model_id = study.write(
            """INSERT INTO models (name, kind, method, split, sha256, settings, saw_withdrawn, created_at)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
            (
                name,
                kind,
                method,
                split,
                content_hash(data),
                json.dumps(parameters.settings),
                saw_withdrawn or len(kept) < len(taught),
                now(),
            ),
        )
        db.executemany(
            "INSERT INTO training_photos VALUES (?, ?, ?, ?, ?, ?, 0)",
            [(model_id, *astuple(one)) for one in kept],
        )
        return get_model(study, name)


def note_crops(study: Database, model: Model, photos: Sequence[Photo]) -> None:
    """Mark those of the training photos that were cropped while the model was learning from them."""
    with study.transaction() as db:
        db.executemany(
            """UPDATE training_photos SET cropped = 1
               WHERE model_id = ? AND photo_id = (SELECT id FROM photos WHERE id = ? AND sha256 != ?)""",
            [(model.id, photo.id, photo.sha256) for photo in photos],
        )


def delete_model(study: Database, model: Model) -> None:
    """Its file, answers and scores go. Frozen analyses, verdicts and the count of test scorings stay.

    So does the record of what it learned from, since a copy that was exported may come back.
    """
    with study.transaction():
        for table in ("answers", "records", "learning_curves"):
            study.write(f"DELETE FROM {table} WHERE model_id = ?", (model.id,))
        if model.name != SUGGESTIONS and learned_here(study, model):
            # No model's name begins with a space, so its own is free again.
            study.write("UPDATE models SET deleted = 1, name = ' ' || id WHERE id = ?", (model.id,))
        else:
            study.write("DELETE FROM models WHERE id = ?", (model.id,))
    if not find_model_by_hash(study, model.sha256):
        model_path(study, model.sha256).unlink(missing_ok=True)


def bring_back(study: Database, data: bytes, name: str) -> Model | None:
    """If `data` is the file of a model that was trained and deleted here, that model is the study's again."""
    with study.transaction():
        sha256 = content_hash(data)
        if not (
            model_id := study.value("SELECT max(id) FROM models WHERE deleted AND sha256 = ?", (sha256,))
        ):
            return None
        write_atomically(model_path(study, sha256), data)
        study.write("UPDATE models SET deleted = 0, name = ? WHERE id = ?", (name, model_id))
        return get_model(study, name)


def list_models(study: Database, kind: Kind | None = None) -> list[Model]:
    """Newest first."""
    return _select(study, "kind = coalesce(?, kind) AND name != ?", kind, SUGGESTIONS)


def find_model(study: Database, name: str) -> Model | None:
    return next(iter(_select(study, "name = ?", name)), None)


def newest_model(study: Database, method: str, split: str) -> Model | None:
    """It may be the unlisted one that makes the suggestions."""
    return next(iter(_select(study, "method = ? AND split = ?", method, split)), None)


def find_model_by_hash(study: Database, sha256: str) -> Model | None:
    return next(iter(_select(study, "sha256 = ?", sha256)), None)


def get_model(study: Database, name: str) -> Model:
    if model := find_model(study, name):
        return model
    known = ", ".join(model.name for model in list_models(study))
    raise TongueMapError(
        f"The study has no model named {name!r}: {f'choose from {known}' if known else 'train one'}."
    )


def load_parameters(study: Database, model: Model) -> Parameters:
    path = model_path(study, model.sha256)
    data = path.read_bytes() if path.is_file() else b""
    if content_hash(data) != model.sha256:
        raise TongueMapError(f"The file of the model {model.name!r} is missing or damaged: train it again.")
    return Parameters(safetensors.numpy.load(data), model.settings)


def taught_photos(study: Database, model: Model) -> list[TrainingPhoto]:
    rows = study.rows("SELECT * FROM training_photos WHERE model_id = ? ORDER BY photo_id", (model.id,))
    return [
        TrainingPhoto(
            row["photo_id"], row["patient_id"], row["truth_id"], row["fold"], bool(row["validation"])
        )
        for row in rows
    ]


def learned_here(study: Database, model: Model) -> bool:
    """False for a model from another study, to which all of this study's patients are new."""
    return bool(study.rows("SELECT 1 FROM training_photos WHERE model_id = ? LIMIT 1", (model.id,)))


def seen_patients(study: Database, model: Model) -> set[int]:
    """Whom the model's training photos belonged to then, and whom they belong to now."""
    rows = study.rows(
        """SELECT training_photos.patient_id, photos.patient_id
           FROM training_photos JOIN photos ON photos.id = photo_id WHERE model_id = ?""",
        (model.id,),
    )
    return {patient_id for row in rows for patient_id in row}


def _select(study: Database, where: str, *values: object) -> list[Model]:
    columns = ", ".join(each.name for each in fields(Model))
    return [
        Model(
            **{
                **row,
                "kind": Kind(row["kind"]),
                "settings": with_study_roles(study, json.loads(row["settings"])),
                "saw_withdrawn": bool(row["saw_withdrawn"]),
            }
        )
        for row in study.rows(
            f"SELECT {columns} FROM models WHERE NOT deleted AND {where} ORDER BY id DESC", values
        )
    ]
