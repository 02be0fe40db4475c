"""Near copies among a study's photos. One in training and one in test would flatter every score."""

from collections.abc import Iterable, Sized
from contextlib import suppress

from tongue_core.errors import TongueMapError
from tongue_core.formats.photos.fingerprints import DECODED_SIDE, NearCopyFinder, fingerprint
from tongue_core.study.photos.conditions import COPY_ACROSS_SPLIT, Condition
from tongue_core.study.photos.photo_records import Photo, load_pixels, select_photos
from tongue_core.study.splits.subsets import place_new_patients
from tongue_core.study.storage.database import Database

HAS_NEAR_COPY = "photos.id IN (SELECT photo_id FROM near_copies UNION SELECT earlier_id FROM near_copies)"


def near_copy_finder(study: Database, newcomers: int) -> NearCopyFinder:
    """Knows the study's photos by content hash, and has room for `newcomers` more."""
    for photo in select_photos(study, Condition("photos.id NOT IN (SELECT photo_id FROM fingerprints)")):
        # A lost file is for the study's check to report, and must not stop the import that restores it.
        with suppress(TongueMapError):
            save_fingerprint(study, photo.id, fingerprint(load_pixels(study, photo, DECODED_SIDE)))
    known = study.rows("SELECT sha256, fingerprint FROM fingerprints JOIN photos ON id = photo_id")
    finder = NearCopyFinder(len(known) + newcomers)
    for sha256, print_ in known:
        finder.add(sha256, print_)
    return finder


def save_fingerprint(
    study: Database, photo_id: int, print_: bytes, earlier_hashes: Iterable[str] = ()
) -> None:
    with study.transaction() as db:
        db.execute("INSERT OR REPLACE INTO fingerprints VALUES (?, ?)", (photo_id, print_))
        db.executemany(
            "INSERT OR IGNORE INTO near_copies SELECT ?, id FROM photos WHERE sha256 = ?",
            [(photo_id, sha256) for sha256 in earlier_hashes],
        )


def near_copies_of(study: Database, photo_id: int) -> list[Photo]:
    linked = """photos.id IN (SELECT earlier_id FROM near_copies WHERE photo_id = ?
                              UNION SELECT photo_id FROM near_copies WHERE earlier_id = ?)"""
    return select_photos(study, Condition(linked, (photo_id, photo_id)))


def near_copy_circles(study: Database) -> dict[int, int]:
    """For each patient linked to others by near copies, one patient who stands for them all."""
    pairs = study.rows(
        """SELECT one.patient_id, other.patient_id FROM near_copies
           JOIN photos AS one ON one.id = photo_id JOIN photos AS other ON other.id = earlier_id"""
    )
    if not pairs:
        return {}
    from scipy.cluster.hierarchy import DisjointSet  # slow to load

    circles = DisjointSet(patient for pair in pairs for patient in pair)
    for pair in pairs:
        circles.merge(*pair)
    return {patient: circles[patient] for patient in circles}


def settle_subsets(study: Database) -> list[int]:
    """Place new patients, then keep near copies apart. Call it after any change of a patient's subset."""
    with study.transaction():
        place_new_patients(study)
        return exclude_copies_across(study)


def exclude_copies_across(study: Database, photo_id: int | None = None) -> list[int]:
    """Of near copies that any split divides, exclude the later: a model may have seen the earlier."""
    excluded: list[int] = []
    with study.transaction() as db:
        pairs = db.execute(
            f"""SELECT DISTINCT later.id, earlier.id FROM near_copies
                JOIN photos AS later ON later.id = near_copies.photo_id AND later.excluded IS NULL
                JOIN photos AS earlier ON earlier.id = near_copies.earlier_id
                JOIN sides AS one ON one.patient_id = later.patient_id
                JOIN sides AS other ON other.patient_id = earlier.patient_id AND other.split = one.split
                WHERE (one.side = 'test') != (other.side = 'test')
                  AND (earlier.excluded IS NULL OR earlier.id IN (SELECT photo_id FROM training_photos))
                  AND {"? IS NULL" if photo_id is None else "near_copies.photo_id = ?"} ORDER BY later.id""",
            (photo_id,),
        ).fetchall()
        for later, earlier in pairs:
            if not {later, earlier}.intersection(excluded):
                db.execute("UPDATE photos SET excluded = ? WHERE id = ?", (COPY_ACROSS_SPLIT, later))
                excluded.append(later)
    return excluded


def mark_not_a_copy(study: Database, photo_id: int) -> None:
    with study.transaction() as db:
        db.execute("DELETE FROM near_copies WHERE ? IN (photo_id, earlier_id)", (photo_id,))
        reconsider(study)


def reconsider(study: Database) -> list[int]:
    """After a move: take back near copies that no longer straddle a split, and exclude new ones."""
    with study.transaction() as db:
        before = {
            row[0] for row in db.execute("SELECT id FROM photos WHERE excluded = ?", (COPY_ACROSS_SPLIT,))
        }
        # One whose near copy was withdrawn stays out while a model remembers that near copy.
        db.execute(
            f"""UPDATE photos SET excluded = NULL WHERE excluded = ?
                AND ({HAS_NEAR_COPY} OR NOT EXISTS (SELECT 1 FROM models WHERE saw_withdrawn))""",
            (COPY_ACROSS_SPLIT,),
        )
        return [photo_id for photo_id in settle_subsets(study) if photo_id not in before]


def about_excluded(excluded: Sized) -> list[str]:
    return [f"Excluded as near copies across a split: {len(excluded)}."] if excluded else []
