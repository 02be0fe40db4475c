"""Who made the ground truths that were scored, and how. Each is named by its revision or its diagnosis."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from tongue_core.study.models import Kind
from tongue_core.study.patients.people import Reader, get_reader
from tongue_core.study.readings.diagnoses import Basis
from tongue_core.study.storage.database import Database

IMPORTED = "Imported"
"""The reader whom imported labels belong to, unless a person is named."""
_AUTHORS = {
    Kind.REGIONS: "SELECT revisions.id, reader_id FROM revisions JOIN readings ON readings.id = reading_id",
    Kind.SCREENING: "SELECT id, reader_id FROM diagnoses",
}
_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class PaintingOrigins:
    """Counts of revisions."""

    adjudicated: int
    imported: int
    helped: int
    accepted_unedited: int


@dataclass(frozen=True)
class DiagnosisOrigins:
    """Counts of diagnoses."""

    adjudicated: int
    by_basis: dict[Basis, int]


def author_of(study: Database, kind: Kind, truth_id: int) -> Reader:
    reader_id = study.value(f"SELECT reader_id FROM ({_AUTHORS[kind]}) WHERE id = ?", (truth_id,))
    return get_reader(study, reader_id)


def authored_by(study: Database, kind: Kind, reader_id: int) -> list[int]:
    rows = study.rows(f"SELECT id FROM ({_AUTHORS[kind]}) WHERE reader_id = ?", (reader_id,))
    return [truth_id for (truth_id,) in rows]


def count_authors(study: Database, kind: Kind, truth_ids: Sequence[int]) -> int:
    sql = f"SELECT count(DISTINCT reader_id) FROM ({_AUTHORS[kind]}) WHERE id {_AMONG}"
    return study.value(sql, (json.dumps(truth_ids),))


def diagnosis_names(study: Database) -> dict[int, str]:
    """Of every diagnosis that was ever given, by its id."""
    return dict(map(tuple, study.rows("SELECT id, diagnosis FROM diagnoses")))


def basis_by_photo(study: Database) -> dict[int, str]:
    """The basis of each diagnosed photo's ground truth."""
    rows = study.rows("SELECT photos.id, basis FROM photos JOIN diagnoses ON diagnoses.id = diagnosis_id")
    return dict(map(tuple, rows))


def painting_origins(study: Database, revision_ids: Sequence[int]) -> PaintingOrigins:
    totals = study.rows(
        f"""SELECT total(adjudication),
                total((SELECT json_extract(entry, '$[4]') FROM log
                       WHERE log.reading_id = readings.id AND log.position = revisions.position) = 'import'),
                total(help != '[]'), total(accepted_unedited)
            FROM revisions JOIN readings ON readings.id = reading_id WHERE revisions.id {_AMONG}""",
        (json.dumps(revision_ids),),
    )[0]
    return PaintingOrigins(*map(int, totals))


def diagnosis_origins(study: Database, diagnosis_ids: Sequence[int]) -> DiagnosisOrigins:
    rows = study.rows(
        f"SELECT basis, count(*), sum(adjudication) FROM diagnoses WHERE id {_AMONG} GROUP BY basis",
        (json.dumps(diagnosis_ids),),
    )
    counts = {Basis(basis): count for basis, count, _ in rows}
    return DiagnosisOrigins(sum(row[2] for row in rows), dict.fromkeys(Basis, 0) | counts)
