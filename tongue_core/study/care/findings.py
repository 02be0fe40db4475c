"""What the finder said of each examined photo, and the clinician's verdicts on its findings."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tongue_core.domain.care.decisions import Finding, Verdict
from tongue_core.domain.lesions import FoundLesion
from tongue_core.study.storage.database import Database


def save_check(
    study: Database,
    photo_id: int,
    problem: str | None,
    lesions: Iterable[FoundLesion],
    looks_like: Mapping[str, float],
) -> None:
    """A photo that was examined before keeps its findings, since they may have verdicts."""
    with study.transaction() as db:
        row = photo_id, problem, json.dumps(dict(looks_like))
        if db.execute("INSERT OR IGNORE INTO photo_checks VALUES (?, ?, ?)", row).rowcount:
            db.executemany(
                "INSERT INTO findings (photo_id, outline, score, faint) VALUES (?, ?, ?, ?)",
                [
                    (photo_id, _outline_text(one.outline), float(one.score), bool(one.faint))
                    for one in lesions
                ],
            )


def findings_by_photo(study: Database, photo_ids: Sequence[int]) -> dict[int, list[Finding]]:
    """The strongest first."""
    found: dict[int, list[Finding]] = defaultdict(list)
    for finding_id, photo_id, outline, score, faint, verdict in study.rows(
        """SELECT id, photo_id, outline, score, faint, verdict FROM findings
           WHERE photo_id IN (SELECT value FROM json_each(?)) ORDER BY id""",
        (json.dumps(list(photo_ids)),),
    ):
        lesion = FoundLesion(tuple(map(tuple, json.loads(outline))), score, bool(faint))
        found[photo_id].append(Finding(lesion, verdict and Verdict(verdict), finding_id))
    return found


def crop_findings(study: Database, photo_id: int, top: int, left: int, height: int, width: int) -> None:
    """Follow a crop. A finding that now lies outside is drawn at the edge, and still counts."""
    with study.transaction():
        for finding in findings_by_photo(study, [photo_id])[photo_id]:
            moved = [
                (min(max(x - left, 0), width), min(max(y - top, 0), height))
                for x, y in finding.lesion.outline
            ]
            study.write("UPDATE findings SET outline = ? WHERE id = ?", (_outline_text(moved), finding.id))


def _outline_text(outline: Iterable[tuple[float, float]]) -> str:
    return json.dumps([[round(float(x), 1), round(float(y), 1)] for x, y in outline])
