"""The slow half of an import's preview: reading every file once, and pairing photos, rows and labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from tongue_core.domain.arrays import Rgb
from tongue_core.domain.progress import Progress, part, silent
from tongue_core.errors import Cancelled, TongueMapError
from tongue_core.exchange.matching import NameIndex
from tongue_core.formats import label_pictures, yolo
from tongue_core.formats.annotations import Annotation, Regions
from tongue_core.formats.fingerprints import DECODED_SIDE, fingerprint
from tongue_core.formats.label_files import OUTLINE_SUFFIXES, holds_labels, read_label_file
from tongue_core.formats.limits import MAX_TEXT_BYTES
from tongue_core.formats.photos import PHOTO_SUFFIXES, PhotoFacts, decode_photo, is_dicom, photo_facts
from tongue_core.formats.sources import SourceFile, list_files
from tongue_core.formats.tables import TABLE_SUFFIXES, Row, Table, read_table
from tongue_core.study.near_copies import near_copy_finder
from tongue_core.study.photos import Photo, content_hash, load_pixels, select_photos
from tongue_core.study.store import Study

_PAPERWORK = (*TABLE_SUFFIXES, *OUTLINE_SUFFIXES, ".md", ".yaml", ".yml", ".names", ".xmp", ".aae")


@dataclass(eq=False)
class Found:
    """One photo among the files, or in the study when only a table or labels are imported."""

    name: str
    file: SourceFile | None
    sha256: str = ""
    facts: PhotoFacts | None = None
    """None for a photo that cannot be imported."""
    known: Photo | None = None
    fingerprint: bytes = b""
    twins: dict[str, str] = field(default_factory=dict)
    """Its earlier near copies' names, by content hash."""
    row: Row | None = None
    annotation: Annotation | None = None
    label_names: set[str] = field(default_factory=set)

    def read_labels(self, study: Study) -> Regions:
        def pixels() -> Rgb:
            if self.known:
                return load_pixels(study, self.known)
            assert self.file
            return decode_photo(self.file.read(), self.name)

        assert self.annotation and self.facts
        return self.annotation.read(self.facts.shape, pixels)


@dataclass
class Survey:
    folder_name: str = ""
    photos: list[Found] = field(default_factory=list)
    table: Table | None = None
    labels_complete: bool = False
    refused: list[str] = field(default_factory=list)
    """A sentence for each thing that has a fault."""
    left_out: list[str] = field(default_factory=list)
    """A sentence for each thing that is sound, and has no place in the study."""

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """One bad file does not stop the others."""
        try:
            yield
        except Cancelled:
            raise
        except TongueMapError as error:
            self.refused.append(str(error))


def survey_files(
    study: Study,
    open_zips: ExitStack,
    photos: Path | None,
    table: Path | None = None,
    labels: Path | None = None,
    progress: Progress = silent,
) -> Survey:
    """With no `photos`, the table and the labels are for photos that the study has."""
    survey = Survey()
    if table:
        tables = list_files(table, open_zips)
        if len(tables) != 1:
            raise TongueMapError(f"{table} is not one table: choose a CSV or xlsx file.")
        survey.table = read_table(tables[0].read(MAX_TEXT_BYTES), tables[0].name)
    label_files = list_files(labels, open_zips) if labels else []
    if photos:
        files, label_files = _told_apart(study, list_files(photos, open_zips), label_files)
        survey.folder_name = photos.resolve().parent.name if _is_one_photo(photos, files) else photos.stem
        survey.photos = [Found(file.name, file) for file in files if _is_photo(file, survey, len(files) == 1)]
        if not survey.photos:
            raise TongueMapError(" ".join(survey.refused) or f"{photos} holds no photos: check the path.")
        _read_photos(study, survey, part(progress, 0, 0.7 if labels else 1))
        index = NameIndex((found.name, found) for found in survey.photos)
    else:
        survey.photos = [
            Found(known.name, None, known.sha256, PhotoFacts((known.height, known.width), None), known)
            for known in select_photos(study)
        ]
        index = NameIndex(
            (name, one)
            for one in survey.photos
            if one.known
            for name in (one.name, f"{one.known.study_id}.png")
        )
    if survey.table:
        _pair_rows(survey, survey.table, index)
    if labels:
        _pair_labels(survey, labels, label_files, index)
        _read_labels(study, survey, part(progress, 0.7 if photos else 0, 1))
    survey.photos = [one for one in survey.photos if one.facts and (one.file or one.row or one.annotation)]
    return survey


def _is_one_photo(path: Path, files: list[SourceFile]) -> bool:
    return len(files) == 1 and files[0].place == path.resolve()


def _told_apart(
    study: Study, files: list[SourceFile], label_files: list[SourceFile]
) -> tuple[list[SourceFile], list[SourceFile]]:
    """The labels may lie in a folder among the photos, or beside each photo, and so may the study."""
    own_folders = (study.folder / "photos", study.folder / "cache", study.folder / "models")
    files = [file for file in files if not any(map(file.place.is_relative_to, own_folders))]
    label_places = {file.place for file in label_files}
    others = [file for file in files if file.place not in label_places]
    if others or not label_files:
        return others, label_files
    pictures = [file for file in files if file.suffix not in OUTLINE_SUFFIXES]
    photos = [file for file in pictures if not label_pictures.MASK_TAIL.search(file.name)]
    places = {file.place for file in photos}
    return photos, [file for file in label_files if file.place not in places]


def _is_photo(file: SourceFile, survey: Survey, alone: bool) -> bool:
    if file.suffix in PHOTO_SUFFIXES:
        return True
    if file.suffix not in _PAPERWORK:
        with survey.refusing():
            if is_dicom(file.read_up_to(132)) or alone:
                return True
            survey.left_out.append(f"{file.name} is not a kind of photo that can be read: save it as JPEG.")
    return False


def _read_photos(study: Study, survey: Survey, progress: Progress) -> None:
    known = {photo.sha256: photo for photo in select_photos(study)}
    uncropped = {sha256 for (sha256,) in study.rows("SELECT sha256 FROM uncropped")}
    names = {sha256: f"{photo.name} ({photo.study_id})" for sha256, photo in known.items()}
    finder = near_copy_finder(study, len(survey.photos))
    for done, found in enumerate(survey.photos):
        progress(done / len(survey.photos), f"Reading photo {done + 1} of {len(survey.photos)}")
        assert found.file
        with survey.refusing():
            data = found.file.read()
            found.sha256 = content_hash(data)
            found.known = known.get(found.sha256)
            if found.sha256 in uncropped:
                survey.left_out.append(f"{found.name} is in the study already, and has been cropped there.")
                continue
            if not found.known:
                found.fingerprint = fingerprint(decode_photo(data, found.name, DECODED_SIDE))
                found.twins = {
                    one: names[one] for one in finder.twins(found.fingerprint) if one != found.sha256
                }
                finder.add(found.sha256, found.fingerprint)
                names.setdefault(found.sha256, found.name)
            found.facts = photo_facts(data, found.name)


def _pair_rows(survey: Survey, table: Table, index: NameIndex[Found]) -> None:
    if not any(index.for_row(row.fields.get("file", "")) for row in table.rows):
        survey.refused.append(f"No row of {table.name} names one of these photos: check its file column.")
    for row in table.rows:
        where, written = f"{table.name}, line {row.line},", row.fields.get("file", "")
        matches = index.for_row(written)
        if not matches:
            named = f"names {written}, which is not among the photos" if written else "names no file"
            survey.left_out.append(f"{where} {named}.")
        elif len(matches) > 1:
            survey.refused.append(
                f"{where} could mean {_either(matches)}: write the folder and the extension."
            )
        elif row.fault:
            survey.refused.append(f"{where} {row.fault}.")
            matches[0].facts = None
        elif (first := matches[0].row) and (first.fields, first.further) != (row.fields, row.further):
            survey.refused.append(f"{where} and line {first.line} differ about {matches[0].name}: keep one.")
            matches[0].facts = None
        else:
            matches[0].row = row


def _pair_labels(survey: Survey, labels: Path, files: list[SourceFile], index: NameIndex[Found]) -> None:
    legend = _beside(labels, files, [label_pictures.LEGEND_FILE])
    survey.labels_complete = bool(legend and legend[0].split() == label_pictures.LEGEND.split())
    listed = _beside(labels, files, yolo.NAME_FILES)
    files = [file for file in files if holds_labels(file)]
    class_names = yolo.read_names(*listed) if listed and any(file.suffix == ".txt" for file in files) else {}
    if not files:
        raise TongueMapError(f"{labels} holds no label pictures, JSON or YOLO files: check the path.")
    claims: dict[Found, list[Annotation]] = defaultdict(list)
    for file in files:
        with survey.refusing():
            annotations = read_label_file(file, class_names)
            # One label file given with one photo is that photo's, whatever it is called.
            given = file.place == labels.resolve() and len(annotations) == len(survey.photos) == 1
            for one in annotations:
                matches = next(
                    filter(None, map(index.for_label, one.photo_names)), survey.photos if given else []
                )
                if not matches:
                    survey.left_out.append(f"The labels {one.source} match no photo's name.")
                elif len(matches) > 1:
                    survey.refused.append(
                        f"The labels {one.source} could be for {_either(matches)}: "
                        "put labels in folders named like the photos' folders."
                    )
                else:
                    claims[matches[0]].append(one)
    if not claims and not survey.refused:
        survey.refused.append(
            f"Nothing in {labels.name} is named like one of these photos: rename the labels."
        )
    for found, (first, *rivals) in claims.items():
        if rivals:
            survey.refused.append(f"Both {first.source} and {rivals[0].source} label {found.name}: keep one.")
        else:
            found.annotation = first


def _read_labels(study: Study, survey: Survey, progress: Progress) -> None:
    labelled = [found for found in survey.photos if found.annotation and found.facts]
    for done, found in enumerate(labelled):
        progress(done / len(labelled), f"Reading labels {done + 1} of {len(labelled)}")
        with survey.refusing():
            found.label_names = found.read_labels(study).names_in_use()


def _beside(labels: Path, files: list[SourceFile], names: Sequence[str]) -> tuple[bytes, str] | None:
    """A file that explains a set of labels, and its name: among them, or in the two folders above."""
    found = [file for file in files if file.place.name.lower() in names]
    with ExitStack() as open_zips:
        for folder in labels.resolve().parents[:2]:
            for name in names:
                with suppress(TongueMapError):
                    found += list_files(folder / name, open_zips)
        return (found[0].read(MAX_TEXT_BYTES), found[0].name) if found else None


def _either(matches: list[Found]) -> str:
    return f"{matches[0].name} or {matches[1].name}"
