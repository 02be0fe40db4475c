"""Finding photos for the gallery, one page at a time."""

from collections.abc import Sequence

from tongue_core.study.near_copies import HAS_NEAR_COPY
from tongue_core.study.people import WAITING
from tongue_core.study.photos import matching
from tongue_core.study.sittings import Sitting
from tongue_core.study.store import Study

ALL = "All photos"
NO_PATIENT_YET = "No patient yet"
STATUSES = {
    ALL: "1",
    NO_PATIENT_YET: f"excluded = '{WAITING}'",
    "Not painted": "revision_id IS NULL AND excluded IS NULL",
    "Draft": "photos.id IN (SELECT photo_id FROM readings WHERE draft)",
    "Painted": "revision_id IS NOT NULL",
    "No diagnosis": "diagnosis_id IS NULL AND excluded IS NULL",
    "Training": "side != 'test' AND excluded IS NULL",
    "Test": "side = 'test' AND excluded IS NULL",
    "Excluded": "excluded IS NOT NULL",
    "Near copies": HAS_NEAR_COPY,
    "Consented for publication": "consented",
}


def gallery_filter(status: str, search: str, sitting: Sitting | None = None) -> tuple[str, dict[str, object]]:
    """The `where` and `values` for `select_photos`."""
    where, values = matching(search)
    if sitting:
        where += " AND captured_at BETWEEN :first AND :last"
        values |= {"first": sitting.first, "last": sitting.last}
    return f"({STATUSES[status]}) AND {where}", values


def drafts_among(study: Study, photo_ids: Sequence[int]) -> set[int]:
    marks = ", ".join("?" * len(photo_ids))
    return {
        row[0]
        for row in study.rows(
            f"SELECT photo_id FROM readings WHERE draft AND photo_id IN ({marks})", photo_ids
        )
    }


def diagnosed_by(study: Study, photo_ids: Sequence[int], reader_id: int | None) -> set[int]:
    """Those whose diagnosis this reader can be shown without spoiling a blind reading."""
    marks = ", ".join("?" * len(photo_ids))
    sql = f"SELECT photo_id FROM diagnoses WHERE photo_id IN ({marks}) AND reader_id = ?"
    return {row[0] for row in study.rows(sql, (*photo_ids, reader_id))}
