"""Keeping what is derived true. The schema's triggers name what has changed, and each commit comes here.

So whoever changes a date, a site, a patient, a class or a painting need know nothing of lesions.
"""

from tongue_core.study.lesions.descriptions import follow_photo_site
from tongue_core.study.lesions.histology import derive_histology
from tongue_core.study.lesions.matching import regroup
from tongue_core.study.lesions.recording import record_ground_truth
from tongue_core.study.storage.database import Database


class SettlingDatabase(Database):
    """Its outlines, matches and histology follow from whatever is written to it."""

    def _derive(self) -> None:
        for patient_id in self._unsettled("patient"):
            regroup(self, patient_id)
        for photo_id in self._unsettled("outlines"):
            record_ground_truth(self, photo_id)
        for photo_id, before in self.rows(
            "SELECT id, before FROM unsettled WHERE what = 'site' ORDER BY rowid"
        ):
            follow_photo_site(self, photo_id, before)
        for patient_id in self._unsettled("patient"):
            derive_histology(self, patient_id)
        self.write("DELETE FROM unsettled")

    def _unsettled(self, what: str) -> list[int]:
        return sorted({row[0] for row in self.rows("SELECT id FROM unsettled WHERE what = ?", (what,))})
