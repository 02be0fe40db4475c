"""Analyses that are frozen under a name. Each keeps its own copy of the model's row and of every record."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.errors import TongueMapError
from tongue_core.study.models import Kind, Model
from tongue_core.study.patients.people import Reader, get_reader
from tongue_core.study.storage.database import Database


@dataclass(frozen=True)
class StoredAnalysis:
    name: str
    reviewer: Reader
    created_at: str
    model: Model
    sample: str
    headline: str
    patients: int
    """Like the headline, this is as it was when the analysis was frozen."""
    rows: Array
    """(photos, 3): the ids of each photo that is still in the study, its patient and its ground truth."""
    diagnoses: Sequence[str]
    """For each row. Empty text for a region model."""
    records: Sequence[str]
    """JSON for each row, in the layout of the study's format."""


def save_analysis(study: Database, analysis: StoredAnalysis) -> None:
    with study.transaction() as db:
        if not analysis.name or study.rows("SELECT 1 FROM analyses WHERE name = ?", (analysis.name,)):
            raise TongueMapError("A frozen analysis needs a name that no other has: type a new one.")
        analysis_id = study.write(
            "INSERT INTO analyses VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (
                analysis.name,
                analysis.reviewer.id,
                json.dumps(asdict(analysis.model)),
                analysis.sample,
                analysis.headline,
                analysis.patients,
                analysis.created_at,
            ),
        )
        photos = zip(analysis.rows.tolist(), analysis.records, analysis.diagnoses, strict=True)
        db.executemany(
            "INSERT INTO analysis_photos SELECT ?, id, ?, ?, ?, ? FROM photos WHERE id = ?",
            [(analysis_id, patient, truth, *scored, photo) for (photo, patient, truth), *scored in photos],
        )


def analysis_names(study: Database) -> list[str]:
    """Newest first."""
    return [name for (name,) in study.rows("SELECT name FROM analyses ORDER BY id DESC")]


def stored_analysis(study: Database, name: str) -> StoredAnalysis:
    found = study.rows("SELECT * FROM analyses WHERE name = ?", (name,))
    if not found:
        known = ", ".join(analysis_names(study))
        advice = f"choose from {known}" if known else "freeze one on the Metrics page"
        raise TongueMapError(f"The study has no frozen analysis named {name!r}: {advice}.")
    row, model = found[0], json.loads(found[0]["model"])
    photos = study.rows(
        """SELECT photo_id, patient_id, truth_id, diagnosis, record FROM analysis_photos
           WHERE analysis_id = ? ORDER BY photo_id""",
        (row["id"],),
    )
    return StoredAnalysis(
        row["name"],
        get_reader(study, row["reviewer_id"]),
        row["created_at"],
        Model(**{**model, "kind": Kind(model["kind"])}),
        row["sample"],
        row["headline"],
        row["patients"],
        np.array([photo[:3] for photo in photos], np.int64).reshape(-1, 3),
        [photo["diagnosis"] for photo in photos],
        [photo["record"] for photo in photos],
    )
