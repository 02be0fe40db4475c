"""How far a study's readers agree. Each later reader of a photo is compared with its first reader.

A later reader who saw the first reading beforehand is left out of the figures, which `blind_only` asks for.
Their differences are still there to adjudicate.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tongue_core.domain.arrays import Array
from tongue_core.domain.classes import Label
from tongue_core.domain.dots import mask_to_dots
from tongue_core.domain.encoding import decode_mask
from tongue_core.metrics import agreement
from tongue_core.metrics.agreement import Agreement
from tongue_core.metrics.intervals import Estimate
from tongue_core.metrics.regions import confusion
from tongue_core.study.storage.database import Database

OTHER_READINGS, OTHER_DIAGNOSES = "other readings", "other diagnoses"
"""The help that a reader has had, if they saw others' work before they painted, or before they diagnosed."""
REVIEW = "review"
"""The help of a colleague who painted in a package for review, which shows the ground truth."""
_PAINTED_BLIND = f"""NOT EXISTS (
    SELECT 1 FROM readings AS own JOIN revisions AS painted ON painted.reading_id = own.id,
        json_each(painted.help)
    WHERE own.photo_id = comparisons.photo_id AND own.reader_id = second_reader_id AND NOT own.adjudication
      AND value IN ('{OTHER_READINGS}', '{REVIEW}'))"""
_COUNT = np.dtype("<i8")


@dataclass(frozen=True)
class Comparisons:
    """One entry of each array for each second reading."""

    photo_ids: Array
    patient_ids: Array
    adjudicated: Array
    pixels: Array
    """(readings, 3, 3) confusion matrices."""
    dots: Array

    def __len__(self) -> int:
        return len(self.photo_ids)

    def agreement(self, label: Label, *, by_dots: bool = False) -> Agreement:
        compared = self._both_green | (label is Label.ABNORMAL)
        matrices = self.dots if by_dots else self.pixels
        return agreement.region_agreement(matrices[compared], label, self.patient_ids[compared])

    def disputed_shares(self) -> Array:
        """The part of what either reader painted that the two painted differently."""
        pixels = self.pixels.copy()
        pixels[~self._both_green, : Label.ABNORMAL, : Label.ABNORMAL] = 0
        painted = pixels.sum(axis=(1, 2)) - pixels[:, Label.OTHER, Label.OTHER]
        differing = pixels.sum(axis=(1, 2)) - np.trace(pixels, axis1=1, axis2=2)
        return differing / np.maximum(painted, 1)

    @property
    def _both_green(self) -> Array:
        """A reading with no green marks lesions only, so it cannot agree or differ about the rest."""
        first, second = self.pixels[:, Label.NORMAL, :], self.pixels[:, :, Label.NORMAL]
        return np.minimum(first.sum(axis=1), second.sum(axis=1)) > 0


@dataclass(frozen=True)
class DiagnosisPair:
    photo_id: int
    patient_id: int
    adjudicated: bool
    first: str
    second: str

    @property
    def disputed(self) -> bool:
        return self.first != self.second and not self.adjudicated


def latest_revisions(study: Database, photo_id: int) -> dict[int, int]:
    """Each reader's latest revision, by reader, in the order in which they first finished."""
    rows = study.rows(
        """SELECT reader_id, max(revisions.id) FROM revisions JOIN readings ON readings.id = reading_id
           WHERE photo_id = ? AND NOT adjudication GROUP BY reader_id ORDER BY min(revisions.id)""",
        (photo_id,),
    )
    return {row[0]: row[1] for row in rows}


def compare_readers(study: Database, photo_id: int) -> None:
    """Store the photo's confusion matrices, so that no page has to open its masks."""
    latest = latest_revisions(study, photo_id)
    if len(latest) < 2:
        return
    masks = (
        (reader_id, decode_mask(study.value("SELECT mask FROM revisions WHERE id = ?", (revision_id,))))
        for reader_id, revision_id in latest.items()
    )
    first_reader_id, first = next(masks)
    for reader_id, second in masks:
        matrices = confusion(first, second), confusion(mask_to_dots(first), mask_to_dots(second))
        study.write(
            "INSERT OR REPLACE INTO comparisons VALUES (?, ?, ?, ?, ?)",
            (photo_id, first_reader_id, reader_id, *(matrix.astype(_COUNT).tobytes() for matrix in matrices)),
        )


def reader_pairs(study: Database) -> list[tuple[int, int]]:
    """The ids of readers who have painted the same photo blind, the lower first."""
    rows = study.rows(
        f"SELECT DISTINCT first_reader_id, second_reader_id FROM comparisons WHERE {_PAINTED_BLIND}"
    )
    return sorted({(min(pair), max(pair)) for pair in rows})


def load_comparisons(
    study: Database, readers: tuple[int, int] | None = None, *, blind_only: bool = False
) -> Comparisons:
    """For the photos that are not excluded: of all readers, or of two."""
    rows = study.rows(
        f"""SELECT photos.id, patient_id, adjudication, pixels, dots FROM comparisons
           JOIN photos ON photos.id = comparisons.photo_id
           JOIN revisions ON revisions.id = revision_id JOIN readings ON readings.id = reading_id
           WHERE excluded IS NULL AND {_PAINTED_BLIND if blind_only else "TRUE"}
             AND (:one IS NULL OR first_reader_id IN (:one, :other) AND second_reader_id IN (:one, :other))
           ORDER BY photos.id""",
        dict(zip(("one", "other"), readers or (None, None), strict=True)),
    )
    return Comparisons(
        np.array([row["id"] for row in rows], int),
        np.array([row["patient_id"] for row in rows], int),
        np.array([row["adjudication"] for row in rows], bool),
        _matrices(row["pixels"] for row in rows),
        _matrices(row["dots"] for row in rows),
    )


def diagnosis_pairs(study: Database, *, blind_only: bool = False) -> list[DiagnosisPair]:
    """Readers' latest diagnoses. Histology is a laboratory's finding, not an opinion, and is left out."""
    rows = study.rows(
        """WITH opinions AS (
               SELECT photo_id, min(id) AS first_id, max(id) FILTER (WHERE standing) AS last_id FROM diagnoses
               WHERE NOT adjudication AND basis != 'histology' AND photo_id IN (
                   SELECT photo_id FROM diagnoses GROUP BY photo_id HAVING count(*) > 1)
               GROUP BY photo_id, reader_id)
           SELECT opinions.photo_id, patient_id, diagnoses.reader_id, diagnosis,
               EXISTS (SELECT 1 FROM diagnoses AS later WHERE later.photo_id = photos.id
                       AND later.standing AND (later.adjudication OR later.basis = 'histology'))
           FROM opinions JOIN diagnoses ON diagnoses.id = last_id JOIN photos ON photos.id = opinions.photo_id
           WHERE excluded IS NULL ORDER BY first_id"""
    )
    not_blind = set()
    if blind_only:
        shown = study.rows("SELECT photo_id, reader_id FROM help_shown WHERE source = ?", (OTHER_DIAGNOSES,))
        not_blind = set(map(tuple, shown))
    firsts: dict[int, str] = {}
    pairs = []
    for photo_id, patient_id, reader_id, diagnosis, settled in rows:
        if photo_id in firsts and (photo_id, reader_id) not in not_blind:
            pairs.append(DiagnosisPair(photo_id, patient_id, bool(settled), firsts[photo_id], diagnosis))
        firsts.setdefault(photo_id, diagnosis)
    return pairs


def diagnosis_agreement(pairs: list[DiagnosisPair]) -> tuple[Estimate, Estimate]:
    """The share of the pairs that agree, and Cohen's kappa."""
    return agreement.diagnosis_agreement(
        [pair.first for pair in pairs], [pair.second for pair in pairs], [pair.patient_id for pair in pairs]
    )


def _matrices(blobs: Iterable[bytes]) -> Array:
    return np.frombuffer(b"".join(blobs), _COUNT).reshape(-1, 3, 3)
