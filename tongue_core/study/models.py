"""A study's trained models, and the record of what each one learned from."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from tongue_core.domain.answers import Parameters
from tongue_core.errors import TongueMapError
from tongue_core.runtime.files import write_atomically
from tongue_core.study.photos import content_hash
from tongue_core.study.store import Study, now

OUTLINE = "outline"
"""The built-in model's name."""
SUGGESTIONS = "suggestions"
"""The region model that the Label page refreshes by itself. It is not listed."""


class Kind(StrEnum):
    REGIONS = "regions"
    SCREENING = "screening"

    @property
    def truth_column(self) -> str:
        """The column of `photos`, and field of `Photo`, that names this kind's ground truth."""
        return "revision_id" if self is Kind.REGIONS else "diagnosis_id"


@dataclass(frozen=True)
class Model:
    id: int
    name: str
    kind: Kind
    method: str
    split: str
    sha256: str
    settings: dict[str, Any]
    saw_withdrawn: bool
    created_at: str


@dataclass(frozen=True)
class TrainingPhoto:
    """One training photo, as it stood when the model was trained."""

    photo_id: int
    patient_id: int
    truth_id: int
    fold: int
    validation: bool


def model_path(study: Study, sha256: str) -> Path:
    return study.folder / "models" / f"{sha256}.safetensors"


def check_name(name: str) -> str:
    """The name, tidied, if a user's model may have it."""
    if not name.strip() or name.strip().casefold() in (OUTLINE, SUGGESTIONS):
        raise TongueMapError(f"A model cannot be named {name!r}: choose another name.")
    return name.strip()


def save_model(
    study: Study,
    name: str,
    kind: Kind,
    method: str,
    split: str,
    parameters: Parameters,
    lessons: Sequence[TrainingPhoto] = (),
) -> Model:
    """An earlier model of this name is kept, as `name.1`, `name.2` and so on."""
    data = safetensors.numpy.save(
        {key: np.asarray(array, order="C") for key, array in parameters.arrays.items()}
    )
    write_atomically(model_path(study, content_hash(data)), data)
    with study.transaction() as db:
        if find_model(study, name):
            kept_as = next(f"{name}.{n}" for n in count(1) if not find_model(study, f"{name}.{n}"))
            db.execute("UPDATE models SET name = ? WHERE name = ?", (kept_as, name))
        present = {photo_id for (photo_id,) in db.execute("SELECT id FROM photos")}
        kept = [lesson for lesson in lessons if lesson.photo_id in present]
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
                len(kept) < len(lessons),
                now(),
            ),
        )
        db.executemany(
            "INSERT INTO lessons VALUES (?, ?, ?, ?, ?, ?, 0)",
            [(model_id, *astuple(lesson)) for lesson in kept],
        )
        return get_model(study, name)


def delete_model(study: Study, model: Model) -> None:
    study.write("DELETE FROM models WHERE id = ?", (model.id,))
    if not study.rows("SELECT 1 FROM models WHERE sha256 = ?", (model.sha256,)):
        model_path(study, model.sha256).unlink(missing_ok=True)


def list_models(study: Study, kind: Kind | None = None) -> list[Model]:
    """Newest first."""
    return _select(study, "kind = coalesce(?, kind) AND name != ?", kind, SUGGESTIONS)


def find_model(study: Study, name: str) -> Model | None:
    return next(iter(_select(study, "name = ?", name)), None)


def get_model(study: Study, name: str) -> Model:
    if model := find_model(study, name):
        return model
    known = ", ".join(model.name for model in list_models(study))
    raise TongueMapError(
        f"The study has no model named {name!r}: {f'choose from {known}' if known else 'train one'}."
    )


def load_parameters(study: Study, model: Model) -> Parameters:
    path = model_path(study, model.sha256)
    data = path.read_bytes() if path.is_file() else b""
    if content_hash(data) != model.sha256:
        raise TongueMapError(f"The file of the model {model.name!r} is missing or damaged: train it again.")
    return Parameters(safetensors.numpy.load(data), model.settings)


def lessons_of(study: Study, model: Model) -> list[TrainingPhoto]:
    rows = study.rows("SELECT * FROM lessons WHERE model_id = ? ORDER BY photo_id", (model.id,))
    return [
        TrainingPhoto(
            row["photo_id"], row["patient_id"], row["truth_id"], row["fold"], bool(row["validation"])
        )
        for row in rows
    ]


def seen_patients(study: Study, model: Model) -> set[int]:
    """Whom the model's training photos belonged to then, and whom they belong to now."""
    rows = study.rows(
        """SELECT lessons.patient_id, photos.patient_id
           FROM lessons JOIN photos ON photos.id = photo_id WHERE model_id = ?""",
        (model.id,),
    )
    return {patient_id for row in rows for patient_id in row}


def _select(study: Study, where: str, *values: object) -> list[Model]:
    return [
        Model(
            **{
                **row,
                "kind": Kind(row["kind"]),
                "settings": json.loads(row["settings"]),
                "saw_withdrawn": bool(row["saw_withdrawn"]),
            }
        )
        for row in study.rows(f"SELECT * FROM models WHERE {where} ORDER BY id DESC", values)
    ]
