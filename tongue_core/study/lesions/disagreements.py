"""Facts of which an upgraded study held two versions. Both are kept until someone says which is right."""

from dataclasses import dataclass, replace

from tongue_core.domain.lesion_records.lesion_details import LesionDetails
from tongue_core.study.lesions.biopsies import Biopsy, remove_biopsy
from tongue_core.study.lesions.lesion_records import LesionRecord, describe_lesion
from tongue_core.study.storage.database import Database


@dataclass(frozen=True)
class Disagreement:
    id: int
    fact: str
    """One of a lesion's `FACTS`, a biopsy's "result", or the "visit" that a biopsy speaks for."""
    record: LesionRecord | None
    biopsies: tuple[Biopsy, ...]
    versions: tuple[str, ...]
    """What the user chooses from. The record shows the first for now."""
    words: str
    """The doubt as a sentence, for the page and the note."""


def open_disagreements(
    study: Database, patient_id: int, records: list[LesionRecord], biopsies: list[Biopsy]
) -> list[Disagreement]:
    """Those about these lesions and biopsies of the patient."""
    lesions, by_id = {one.id: one for one in records}, {one.id: one for one in biopsies}
    found = []
    for row_id, record_id, biopsy_id, fact, other in study.rows(
        """SELECT disagreements.id, record_id, biopsy_id, fact, other FROM disagreements
           LEFT JOIN lesions ON lesions.id = lesion_id WHERE disagreements.patient_id = ? ORDER BY 1""",
        (patient_id,),
    ):
        record, biopsy = lesions.get(record_id), by_id.get(biopsy_id)
        if record and (shown := str(getattr(record.details, fact) or "not given")) != other:
            words = f"The {fact} of lesion {record.number} was recorded both as “{shown}” and as “{other}”."
            found.append(Disagreement(row_id, fact, record, (), (shown, other), words))
        elif biopsy and fact == "visit":
            words = (
                f"The biopsy “{biopsy}” counts for other photos than those of the last visit up to its date."
            )
            found.append(Disagreement(row_id, fact, None, (biopsy,), ("Keep it so", "Go by its date"), words))
        elif biopsy and (rival := by_id.get(int(other))):
            words = f"A lesion's histology was recorded as “{rival}”, and that of its photo as “{biopsy}”."
            versions = ("Both", f"Only {rival}", f"Only {biopsy}")
            found.append(Disagreement(row_id, fact, None, (rival, biopsy), versions, words))
    return found


def resolve(study: Database, disagreement: Disagreement, version: str) -> None:
    """Keep this one of its `versions`."""
    chosen, record, fact = disagreement.versions.index(version), disagreement.record, disagreement.fact
    with study.transaction():
        study.write("DELETE FROM disagreements WHERE id = ?", (disagreement.id,))
        if record:
            other = replace(
                record.details, **LesionDetails.from_json({fact: disagreement.versions[1]}).to_json()
            )
            wrong, right = (record.details, other) if chosen else (other, record.details)
            # As a correction of the wrong one, which also puts right a photo that names the wrong side.
            describe_lesion(study, replace(record, details=wrong), right)
        elif chosen and fact == "visit":
            (biopsy,) = disagreement.biopsies
            study.write("DELETE FROM biopsy_photos WHERE biopsy_id = ?", (biopsy.id,))
            study.write("INSERT INTO unsettled VALUES ('patient', ?, NULL)", (biopsy.patient_id,))
        elif chosen:
            remove_biopsy(study, disagreement.biopsies[2 - chosen].id)
