"""Remembering that a patient or a photo was erased, without keeping who or what it was."""

import hmac
import secrets
from collections.abc import Iterable
from dataclasses import dataclass

from tongue_core.domain.patient_ids import id_key
from tongue_core.study.patients.picture_hashes import PictureIndex, picture_hash
from tongue_core.study.storage.database import Database

_SALT = "erasure_salt"


@dataclass(frozen=True)
class Removal:
    """One patient's withdrawal with all of their photos, or one photo that was erased by itself."""

    batch: str
    """A random name. It says nothing of who it was."""
    withdrawal: bool


class Erased:
    """Says whether an id or a photo was erased from the study. It cannot list them."""

    def __init__(self, study: Database) -> None:
        self._salt = study.setting(_SALT, "")
        rows = study.rows("SELECT digest, batch, withdrawal FROM erased")
        self._by_digest = {digest: Removal(batch, bool(withdrawal)) for digest, batch, withdrawal in rows}
        rows = study.rows("SELECT picture_hash, batch, withdrawal FROM erased_pictures")
        self._pictures = PictureIndex(self._salt, [row[0] for row in rows])
        self._by_picture = [Removal(batch, bool(withdrawal)) for _, batch, withdrawal in rows]

    def of_patient(self, code: str) -> Removal | None:
        found = self._by_digest and self._by_digest.get(_patient_digest(self._salt, code))
        return Removal(found.batch, withdrawal=True) if found else None

    def of_photo(self, sha256: str, fingerprint: bytes = b"") -> Removal | None:
        """What took this very file. With its `fingerprint`, a copy that was saved again is known too."""
        if found := self._by_digest and self._by_digest.get(_photo_digest(self._salt, sha256)):
            return found
        place = self._pictures.find(fingerprint) if fingerprint else None
        return None if place is None else self._by_picture[place]

    def has_patient(self, code: str) -> bool:
        return self.of_patient(code) is not None

    def has_photo(self, sha256: str, fingerprint: bytes = b"") -> bool:
        """True for a photo that was erased by itself, and for each photo of a withdrawn patient."""
        return self.of_photo(sha256, fingerprint) is not None


def load_erased(study: Database) -> Erased:
    return Erased(study)


def has_withdrawn(study: Database, code: str) -> bool:
    """For one id. For many, `load_erased` reads the study once."""
    digest = _patient_digest(study.setting(_SALT, ""), code)
    return bool(study.rows("SELECT 1 FROM erased WHERE digest = ?", (digest,)))


def hash_picture(study: Database, fingerprint: bytes) -> bytes:
    """What `remember_erased` keeps of a picture."""
    return picture_hash(_salt(study), fingerprint)


def remember_erased(
    study: Database,
    codes: Iterable[str],
    hashes: Iterable[str],
    pictures: Iterable[bytes],
    *,
    withdrawal: bool,
) -> None:
    """These ids, files and picture hashes belong together, and are admitted again together."""
    with study.transaction() as db:
        removal = secrets.token_hex(8), withdrawal
        db.executemany(
            "INSERT OR REPLACE INTO erased VALUES (?, ?, ?)",
            [(digest, *removal) for digest in _digests(_salt(study), codes, hashes)],
        )
        db.executemany(
            "INSERT INTO erased_pictures VALUES (?, ?, ?)", [(one, *removal) for one in pictures if one]
        )


def admit(study: Database, removals: Iterable[Removal]) -> None:
    """Forget these erasures, and no others, so that an import may bring their photos in again."""
    batches = [(removal.batch,) for removal in removals]
    with study.transaction() as db:
        for table in ("erased", "erased_pictures"):
            db.executemany(f"DELETE FROM {table} WHERE batch = ?", batches)


def admit_again(study: Database, codes: Iterable[str] = (), hashes: Iterable[str] = ()) -> int:
    """Forget the erasures that took these patient ids or these files. Gives how many there were."""
    with study.transaction():
        erased = load_erased(study)
        removals = set(filter(None, [*map(erased.of_patient, codes), *map(erased.of_photo, hashes)]))
        admit(study, removals)
    return len({removal.batch for removal in removals})


def _salt(study: Database) -> str:
    with study.transaction():
        if not (salt := study.setting(_SALT)):
            study.set_setting(_SALT, salt := secrets.token_hex())
    return salt


def _digests(salt: str, codes: Iterable[str], hashes: Iterable[str]) -> list[bytes]:
    return [*(_patient_digest(salt, code) for code in codes), *(_photo_digest(salt, one) for one in hashes)]


def _patient_digest(salt: str, code: str) -> bytes:
    return hmac.digest(salt.encode(), f"patient {id_key(code)}".encode(errors="replace"), "sha256")


def _photo_digest(salt: str, sha256: str) -> bytes:
    return hmac.digest(salt.encode(), f"photo {sha256}".encode(), "sha256")
