"""Analyses frozen under a name. Each keeps its own copy of the model's settings and of every record."""

import json
from dataclasses import asdict, dataclass

import numpy as np

from tongue_core.domain.wording import counted
from tongue_core.errors import TongueMapError
from tongue_core.evaluation.results import Results
from tongue_core.evaluation.samples import Sample
from tongue_core.evaluation.summary import headline
from tongue_core.study.models import Kind, Model
from tongue_core.study.people import Reader
from tongue_core.study.store import Study, now


@dataclass(frozen=True)
class Analysis:
    name: str
    reviewer: str
    created_at: str
    results: Results
    frozen_headline: str
    lost_patients: int

    def __str__(self) -> str:
        return f"Frozen as “{self.name}” by {self.reviewer} on {self.created_at[:10]}."

    @property
    def loss(self) -> str | None:
        """A sentence, if its numbers can no longer be what they were."""
        if not self.lost_patients and headline(self.results) == self.frozen_headline:
            return None
        lost = counted(self.lost_patients, "patient") if self.lost_patients else "photos"
        return (
            f"This analysis has lost {lost} to withdrawal, and its figures now leave them out. "
            f"When it was frozen it read: {self.frozen_headline}"
        )


def freeze(study: Study, name: str, reviewer: Reader, results: Results) -> None:
    name = name.strip()
    with study.transaction() as db:
        if not name or study.rows("SELECT 1 FROM analyses WHERE name = ?", (name,)):
            raise TongueMapError("A frozen analysis needs a name that no other has: type a new one.")
        model = json.dumps(asdict(results.model))
        analysis_id = study.write(
            "INSERT INTO analyses VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (name, reviewer.id, model, results.sample, headline(results), results.patient_count, now()),
        )
        ids = np.stack([results.patients, results.truths, results.photos], axis=1).tolist()
        db.executemany(
            "INSERT INTO analysis_photos SELECT ?, id, ?, ?, ? FROM photos WHERE id = ?",
            [
                (analysis_id, patient_id, truth_id, record.tobytes(), photo_id)
                for (patient_id, truth_id, photo_id), record in zip(ids, results.records, strict=True)
            ],
        )


def analysis_names(study: Study) -> list[str]:
    """Newest first."""
    return [name for (name,) in study.rows("SELECT name FROM analyses ORDER BY id DESC")]


def load_analysis(study: Study, name: str) -> Analysis:
    found = study.rows(
        """SELECT analyses.*, readers.name AS reviewer FROM analyses JOIN readers ON readers.id = reviewer_id
           WHERE analyses.name = ?""",
        (name,),
    )
    if not found:
        known = ", ".join(analysis_names(study))
        advice = f"choose from {known}" if known else "freeze one on the Metrics page"
        raise TongueMapError(f"The study has no frozen analysis named {name!r}: {advice}.")
    row, saved = found[0], json.loads(found[0]["model"])
    photos = study.rows(
        "SELECT photo_id, patient_id, truth_id, record FROM analysis_photos WHERE analysis_id = ? ORDER BY 1",
        (row["id"],),
    )
    results = Results.of(
        study,
        Model(**{**saved, "kind": Kind(saved["kind"])}),
        Sample(row["sample"]),
        np.array([photo[:3] for photo in photos], np.int64).reshape(-1, 3),
        [photo["record"] for photo in photos],
    )
    lost = row["patients"] - results.patient_count
    return Analysis(row["name"], row["reviewer"], row["created_at"], results, row["headline"], lost)
