"""A clinician confirms or dismisses a finding. A confirmed one becomes the lesion's outline."""

from tongue_core.domain.care.decisions import Verdict
from tongue_core.errors import TongueMapError
from tongue_core.study.care.findings import findings_by_photo
from tongue_core.study.lesions.confirming import confirm_outline, take_back_outline
from tongue_core.study.storage.database import Database


def judge_finding(study: Database, finding_id: int, reader_id: int, verdict: Verdict | None) -> None:
    """None takes the verdict back. The outline that a confirmation made goes when the confirmation does."""
    with study.transaction():
        photo_id = study.value("SELECT photo_id FROM findings WHERE id = ?", (finding_id,))
        if photo_id is None:
            raise TongueMapError("The study no longer has that finding's photo: open the examination again.")
        finding = next(one for one in findings_by_photo(study, [photo_id])[photo_id] if one.id == finding_id)
        if verdict is finding.verdict:
            return
        if verdict is Verdict.CONFIRMED:
            confirm_outline(study, photo_id, reader_id, finding.lesion.outline)
        elif finding.verdict is Verdict.CONFIRMED:
            take_back_outline(study, photo_id, reader_id, finding.lesion.outline)
        study.write(
            "UPDATE findings SET verdict = ?, reader_id = ? WHERE id = ?",
            (verdict, reader_id if verdict else None, finding_id),
        )
