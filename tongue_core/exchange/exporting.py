"""A study's photos and ground truth as files for other tools."""

import json
import re
from collections import Counter
from enum import StrEnum
from pathlib import Path, PurePosixPath

from tongue_core.domain.arrays import Mask
from tongue_core.domain.classes import Label
from tongue_core.domain.encoding import encode_png
from tongue_core.domain.progress import Progress, silent
from tongue_core.domain.wording import counted
from tongue_core.errors import TongueMapError
from tongue_core.exchange.destinations import new_folder, outside
from tongue_core.formats import coco, label_pictures, labelme, legends
from tongue_core.formats.annotations import Layer
from tongue_core.formats.spreadsheet import csv_bytes
from tongue_core.runtime.files import write_atomically
from tongue_core.study.background import task
from tongue_core.study.people import patient_study_id
from tongue_core.study.photos import Photo, load_pixels, select_photos
from tongue_core.study.readings import load_mask
from tongue_core.study.store import Study

COCO_FILE = "annotations.json"


class LabelFormat(StrEnum):
    MASKS = "masks"
    COCO = "coco"
    LABELME = "labelme"


@task
def export_study(
    study: Study,
    destination: Path | str,
    label_format: str = LabelFormat.MASKS,
    *,
    keep_names: bool = False,
    progress: Progress = silent,
) -> str:
    """Write `photos/`, `photos.csv` and the labels. Excluded photos and drafts stay behind."""
    label_format = LabelFormat(label_format)
    photos = select_photos(study, "excluded IS NULL")
    if not photos:
        raise TongueMapError("The study has no photos to export: import some first.")
    stems = _own_stems(photos) if keep_names else [photo.study_id for photo in photos]
    document = coco.new_document()
    with new_folder(outside(study, destination)) as folder:
        for done, (photo, stem) in enumerate(zip(photos, stems, strict=True)):
            progress(done / len(photos), f"Exporting photo {done + 1} of {len(photos)}")
            write_atomically(
                folder / "photos" / f"{stem}.png", encode_png(load_pixels(study, photo)), durable=False
            )
            if photo.revision_id is None:
                continue
            mask = load_mask(study, photo.revision_id)
            if label_format is LabelFormat.MASKS:
                write_atomically(folder / "labels" / f"{stem}.png", label_pictures.write(mask), durable=False)
            elif label_format is LabelFormat.LABELME:
                shapes = labelme.write(layers_of(mask), mask.shape, f"../photos/{stem}.png")
                write_atomically(
                    folder / "labels" / f"{stem}.json", json.dumps(shapes).encode(), durable=False
                )
            else:
                coco.add(document, layers_of(mask), mask.shape, f"{stem}.png")
        if label_format is LabelFormat.COCO:
            write_atomically(folder / COCO_FILE, json.dumps(document).encode())
        elif label_format is LabelFormat.MASKS:
            write_atomically(folder / legends.OUR_FILE, legends.OUR_TEXT)
        write_atomically(folder / "photos.csv", _table(photos, stems, keep_names))
    labelled = sum(photo.revision_id is not None for photo in photos)
    return f"Exported {counted(len(photos), 'photo')}, {labelled:,} with labels, to {destination}."


def layers_of(mask: Mask) -> list[Layer]:
    """Other is written out only where there is no normal, as a reader would then have to guess the rest."""
    layers = {label.word: mask == label for label in (Label.NORMAL, Label.ABNORMAL, Label.UNSURE)}
    if not layers[Label.NORMAL.word].any():
        layers[Label.OTHER.word] = mask == Label.OTHER
    return [Layer(name, pixels) for name, pixels in layers.items() if pixels.any()]


def _own_stems(photos: list[Photo]) -> list[str]:
    stems = [re.sub(r'[<>:"|?*\x00-\x1f]', "_", PurePosixPath(photo.name).stem) for photo in photos]
    uses = Counter(stem.casefold() for stem in stems)
    return [
        stem if uses[stem.casefold()] == 1 else f"{stem}-{photo.study_id}"
        for stem, photo in zip(stems, photos, strict=True)
    ]


def _table(photos: list[Photo], stems: list[str], keep_names: bool) -> bytes:
    rows = []
    for photo, stem in zip(photos, stems, strict=True):
        row = {
            "file": f"{stem}.png",
            "patient": photo.patient if keep_names else patient_study_id(photo.patient_id),
            "split": photo.side,
            "diagnosis": photo.diagnosis,
            "basis": photo.basis,
        }
        if keep_names:
            # Further columns are free text, and may well hold a name.
            own = {
                "visit": photo.visit,
                "captured": photo.captured_at,
                "consent": ("no", "yes")[photo.consented],
            }
            row |= {**own, "study id": photo.study_id, **photo.columns}
        rows.append(row)
    header = list(dict.fromkeys(heading for row in rows for heading in row))
    return csv_bytes(header, ([row.get(heading) for heading in header] for row in rows))
