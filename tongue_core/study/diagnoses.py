"""A study's screening classes, and each photo's diagnoses."""

from collections.abc import Sequence
from enum import StrEnum

from tongue_core.domain.examples import Diagnoses
from tongue_core.errors import TongueMapError
from tongue_core.study import send_backs
from tongue_core.study.store import Study, now


class Basis(StrEnum):
    HISTOLOGY = "histology"
    CLINICAL = "clinical"
    PHOTO_ONLY = "photo only"


def class_name(text: str) -> str:
    return " ".join(text.split()).casefold()


def study_diagnoses(study: Study) -> Diagnoses:
    stored = study.setting("diagnoses")
    return Diagnoses(tuple(stored["classes"]), tuple(stored["referable"])) if stored else Diagnoses()


def set_classes(study: Study, classes: Sequence[str], referable: Sequence[str]) -> None:
    """Name the study's classes. While none is referable, its models refer every photo."""
    names = list(dict.fromkeys(class_name(name) for name in classes if name.strip()))
    referred = {class_name(name) for name in referable}
    if unknown := referred - set(names):
        raise TongueMapError(f"{min(unknown)!r} is not one of the classes: choose from {', '.join(names)}.")
    with study.transaction():
        in_use = study.rows(
            "SELECT DISTINCT diagnosis FROM diagnoses JOIN photos ON diagnosis_id = diagnoses.id"
        )
        if dropped := {name for (name,) in in_use} - set(names):
            raise TongueMapError(
                f"Photos are diagnosed as {min(dropped)!r}: keep that class, or change them."
            )
        study.set_setting("diagnoses", {"classes": names, "referable": [n for n in names if n in referred]})


def add_diagnosis(
    study: Study,
    photo_id: int,
    reader_id: int,
    diagnosis: str,
    basis: Basis,
    *,
    adjudication: bool = False,
    correction: bool = False,
) -> None:
    """Record a diagnosis. Saying again what this reader said last adds nothing.

    The ground truth is the latest by histology, else the latest adjudication, else the latest by the
    reader who diagnosed the photo first. A `correction` takes back what this reader said before, so
    that a slip on "histology" does not stand for ever.
    """
    name = class_name(diagnosis)
    with study.transaction():
        if name not in (classes := study_diagnoses(study).classes):
            raise TongueMapError(
                f"{diagnosis!r} is not one of this study's classes ({', '.join(classes)}): "
                "use one of them, or add it on the Study page."
            )
        send_backs.answer(study, photo_id, None if adjudication else reader_id, "screening")
        if not adjudication and own_diagnosis(study, photo_id, reader_id) == (name, basis):
            return
        study.write(
            """INSERT INTO diagnoses
               (photo_id, reader_id, diagnosis, basis, adjudication, correction, created_at)
               VALUES (?, ?, ?, ?, ?, ?, ?)""",
            (photo_id, reader_id, name, basis, adjudication, correction, now()),
        )
        rows = study.rows("SELECT * FROM diagnoses WHERE photo_id = ? ORDER BY id", (photo_id,))
        corrected_at = {row["reader_id"]: row["id"] for row in rows if row["correction"]}
        standing = [row for row in rows if row["id"] >= corrected_at.get(row["reader_id"], 0)]
        by_histology = [row for row in standing if row["basis"] == Basis.HISTOLOGY]
        # Whoever adjudicated last, or else diagnosed first, may still change their mind.
        owner = [rows[0], *(row for row in rows if row["adjudication"])][-1]["reader_id"]
        truth = (by_histology or [row for row in rows if row["reader_id"] == owner])[-1]
        study.write("UPDATE photos SET diagnosis_id = ? WHERE id = ?", (truth["id"], photo_id))


def own_diagnosis(study: Study, photo_id: int, reader_id: int) -> tuple[str, Basis] | None:
    rows = study.rows(
        "SELECT diagnosis, basis FROM diagnoses WHERE photo_id = ? AND reader_id = ? ORDER BY id DESC",
        (photo_id, reader_id),
    )
    return (rows[0]["diagnosis"], Basis(rows[0]["basis"])) if rows else None
