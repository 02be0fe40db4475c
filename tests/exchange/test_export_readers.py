"""Exports, as other tools' own readers find them."""

import json

import numpy as np
import pytest
import yaml
from globox import AnnotationSet
from pycocotools.coco import COCO

from tests.clinic import SHAPE, camera_jpeg, truths
from tongue_core.exchange.exporting import export_study
from tongue_core.exchange.importing import import_files
from tongue_core.study.photos.photo_records import select_photos
from tongue_core.study.store import Study

NAMES = ["a", "b", "c", "d", "e"]
BOX = {"label": "abnormal", "shape_type": "rectangle", "points": [[10, 20], [39, 49]]}
TWO_OUTLINES = [{"label": "abnormal", "points": [[x, 10], [x + 40, 20], [x + 10, 60]]} for x in (5, 70)]


def labelled(study, bring, shapes_of_b=TWO_OUTLINES):
    """Four training patients and one test patient. Each has a box, but for b."""
    files = {f"{name}.jpg": camera_jpeg(seed) for seed, name in enumerate(NAMES)}
    files |= {f"{name}.json": json.dumps({"shapes": shapes_of_b if name == "b" else [BOX]}) for name in NAMES}
    rows = [f"{name}.jpg,{name},{'test' if name == 'e' else 'train'}" for name in NAMES]
    bring({**files, "t.csv": "\n".join(["file,patient,split", *rows])}, rest="other")
    # A name that Windows reserves, so no file can be given it there.
    study.write("UPDATE photos SET name = 'CON.jpg' WHERE name = 'a.jpg'")


def test_pycocotools_reads_each_lesion_and_each_subset(study, bring, tmp_path):
    labelled(study, bring)
    export_study(study, tmp_path / "out", "coco", keep_names=True)
    whole = COCO(tmp_path / "out/annotations.json")
    for image, truth, count in zip(whole.imgs, truths(study), [1, 2, 1, 1, 1], strict=True):
        lesions = whole.loadAnns(whole.getAnnIds(image, whole.getCatIds(["abnormal"])))
        assert len(lesions) == count and np.array_equal(sum(map(whole.annToMask, lesions)), truth == 2)
    train, test = (COCO(tmp_path / f"out/splits/{name}.json").imgs.values() for name in ("train", "test"))
    assert [image["file_name"] for image in (*train, *test)] == [
        "_CON.png",
        "b.png",
        "c.png",
        "d.png",
        "e.png",
    ]
    assert len(test) == 1


@pytest.mark.parametrize("only_boxes", [False, True])
def test_yolo_never_trains_on_test_patients_nor_mixes_boxes_with_polygons(study, bring, tmp_path, only_boxes):
    labelled(study, bring, [BOX] if only_boxes else TWO_OUTLINES)
    export_study(study, out := tmp_path / "out", "yolo", keep_names=True)
    stated = yaml.safe_load((out / "data.yaml").read_text())
    listed = [
        [(out / line).stem for line in (out / stated[key]).read_text().split()]
        for key in ("train", "val", "test")
    ]
    assert listed == [["_CON", "b", "c"], ["d"], ["e"]]
    read = AnnotationSet.from_yolo_v5 if only_boxes else AnnotationSet.from_yolo_seg
    found = read(out / "labels", image_folder=out / "images", image_extension=".png")
    assert found["c.png"].image_size == SHAPE[::-1] and len(found["b.png"].boxes) == (1 if only_boxes else 2)
    assert found["c.png"].boxes[0].ltrb == pytest.approx((10, 20, 40, 50), abs=0.01)


@pytest.mark.parametrize("label_format", ["coco", "yolo"])
def test_the_split_comes_back_as_the_study_had_it(study, bring, tmp_path, label_format):
    labelled(study, bring)
    export_study(study, tmp_path / "out", label_format)
    plan = import_files(again := Study.create(tmp_path / "again"), tmp_path / "out")
    assert not (plan.refused or plan.left_out or plan.questions) and plan.with_labels == 5
    assert [photo.subset for photo in select_photos(again)] == ["train"] * 4 + ["test"]
