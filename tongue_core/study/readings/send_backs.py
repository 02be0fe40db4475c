"""Photos that a reviewer has sent back to their reader."""

from dataclasses import dataclass

from tongue_core.study.storage.database import Database, now

_OPEN = "photo_id = ? AND kind = ? AND answered_at IS NULL"


@dataclass(frozen=True)
class SendBack:
    photo_id: int
    kind: str
    """`regions` to paint again, `screening` to diagnose again."""
    comment: str


@dataclass(frozen=True)
class Fate:
    """What has become of a photo that was sent back."""

    reader: str
    answered_at: str | None


def send_back(study: Database, photo_id: int, reader_id: int, kind: str, comment: str) -> None:
    """A photo is with one reader at a time, so this takes it from any other, with the earlier comments."""
    with study.transaction():
        study.write(f"UPDATE send_backs SET reader_id = ? WHERE {_OPEN}", (reader_id, photo_id, kind))
        said = [
            text for (text,) in study.rows(f"SELECT comment FROM send_backs WHERE {_OPEN}", (photo_id, kind))
        ]
        if not said or comment not in ("", *said):
            study.write(
                """INSERT INTO send_backs (photo_id, reader_id, kind, comment, created_at)
                   VALUES (?, ?, ?, ?, ?)""",
                (photo_id, reader_id, kind, comment, now()),
            )


def take_back(study: Database, photo_id: int, kind: str) -> None:
    """For when no reviewer disputes the label any more. Nobody has answered, so no trace is kept."""
    study.write(f"DELETE FROM send_backs WHERE {_OPEN}", (photo_id, kind))


def last_fate(study: Database, photo_id: int, kind: str) -> Fate | None:
    rows = study.rows(
        """SELECT name, answered_at FROM send_backs JOIN readers ON readers.id = reader_id
           WHERE photo_id = ? AND kind = ? ORDER BY send_backs.id DESC LIMIT 1""",
        (photo_id, kind),
    )
    return Fate(*rows[0]) if rows else None


def waiting_for(study: Database, reader_id: int) -> list[SendBack]:
    rows = study.rows(
        "SELECT photo_id, kind, comment FROM send_backs WHERE reader_id = ? AND answered_at IS NULL",
        (reader_id,),
    )
    return [SendBack(*row) for row in rows]


def waiting_counts(study: Database) -> dict[str, int]:
    """How many photos wait for each reader, by name."""
    rows = study.rows(
        """SELECT readers.name, count(DISTINCT photo_id) FROM send_backs
           JOIN readers ON readers.id = reader_id JOIN photos ON photos.id = photo_id
           WHERE answered_at IS NULL AND excluded IS NULL GROUP BY reader_id"""
    )
    return dict(map(tuple, rows))


def answer(study: Database, photo_id: int, reader_id: int | None, kind: str) -> None:
    """Close what was sent back to this reader. An adjudication passes None and closes it for all."""
    study.write(
        """UPDATE send_backs SET answered_at = ?
           WHERE photo_id = ? AND kind = ? AND reader_id = coalesce(?, reader_id) AND answered_at IS NULL""",
        (now(), photo_id, kind, reader_id),
    )
