"""The stored outlines of a photo's ground truth, each with the lesion that it shows."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tongue_core.domain.lesion_records.lesion_details import LesionDetails, Said
from tongue_core.domain.lesion_records.outlined import OutlinedLesion, pack_patch, unpack_patch
from tongue_core.study.storage.database import Database

SHOWN = """(SELECT link.photo_id, outline_id, lesion_id, record_id FROM lesion_outlines AS link
    JOIN outlines ON outlines.id = outline_id JOIN lesions ON lesions.id = lesion_id WHERE standing)"""
"""SQL for which lesions the photos show."""


@dataclass(frozen=True)
class StoredOutline:
    id: int
    photo_id: int
    lesion_id: int
    """The lesion as it was entered with this outline. Zero for a moment, when its photo has been moved."""
    record_id: int
    standing: bool
    _row: dict[str, Any] = field(repr=False)

    @cached_property
    def shape(self) -> OutlinedLesion:
        """With its measured length, and none of the record's details."""
        row = self._row
        patch = unpack_patch(row["pixels"], row["height"], row["width"])
        details = LesionDetails(measured_mm=row["measured_mm"])
        return OutlinedLesion(row["x"], row["y"], patch, bool(row["is_box"]), details)

    @property
    def taken_over(self) -> tuple[int | None, dict[str, Said]]:
        """The reading's id and its marks in this outline, when it last became the ground truth."""
        reading_id, marks = json.loads(self._row["taken_over"])
        return reading_id, marks


def photo_outlines(study: Database, photo_id: int, *, painted_out_too: bool = False) -> list[StoredOutline]:
    """From the top down."""
    return _select(study, "outlines.photo_id = ? AND (standing OR ?)", (photo_id, painted_out_too))


def patient_outlines(study: Database, patient_id: int) -> list[StoredOutline]:
    return _select(study, "lesions.patient_id = ? AND standing", (patient_id,))


def save_outline(
    study: Database, outline_id: int | None, photo_id: int, shape: OutlinedLesion, taken_over: object
) -> int:
    """Store a new outline, or with its id redraw a known one."""
    return study.value(
        """INSERT INTO outlines (id, photo_id, x, y, height, width, is_box, pixels, taken_over)
           VALUES (:id, :photo, :x, :y, :height, :width, :box, :pixels, :taken_over)
           ON CONFLICT DO UPDATE SET (x, y, height, width, is_box, pixels, taken_over, standing)
               = (:x, :y, :height, :width, :box, :pixels, :taken_over, 1)
           RETURNING id""",
        {
            "id": outline_id,
            "photo": photo_id,
            "x": shape.left,
            "y": shape.top,
            "height": shape.patch.shape[0],
            "width": shape.patch.shape[1],
            "box": shape.is_box,
            "pixels": pack_patch(shape.patch),
            "taken_over": json.dumps(taken_over),
        },
    )


def set_measured_length(study: Database, outline_ids: list[int], length_mm: float | None) -> None:
    """The length as measured in the mouth, for one lesion's parts on one photo. None takes it away."""
    study.write(
        "UPDATE outlines SET measured_mm = ? WHERE id IN (SELECT value FROM json_each(?))",
        (LesionDetails(measured_mm=length_mm).measured_mm, json.dumps(outline_ids)),
    )


def _select(study: Database, where: str, values: tuple[object, ...]) -> list[StoredOutline]:
    rows = study.rows(
        f"""SELECT outlines.*, lesion_id, record_id FROM outlines
            LEFT JOIN lesion_outlines ON outline_id = outlines.id LEFT JOIN lesions ON lesions.id = lesion_id
            WHERE {where} ORDER BY standing DESC, y, x""",
        values,
    )
    return [
        StoredOutline(
            row["id"],
            row["photo_id"],
            row["lesion_id"] or 0,
            row["record_id"] or 0,
            row["standing"],
            dict(row),
        )
        for row in rows
    ]
