"""How many unusable pictures, and how many ordinary test photos, a study's model turns away."""

import sys
from collections import Counter

from benchmarks.unusable import unusable_pictures
from tongue_core.domain.examples import Picture
from tongue_core.jobs.predicting import load_model
from tongue_core.runtime.cache import NO_CACHE
from tongue_core.study.conditions import TEST_SIDE
from tongue_core.study.models import get_model
from tongue_core.study.photos import load_pixels, picture_of, select_photos
from tongue_core.study.store import Study

EACH = 10


def main(folder: str, name: str) -> None:
    study = Study.open(folder)
    model = load_model(study, get_model(study, name))
    photos = select_photos(study, TEST_SIDE)
    pictures = list(unusable_pictures([load_pixels(study, photo) for photo in photos], EACH))
    passed = Counter(
        kind for kind, pixels in pictures if not model.predict(Picture.of(pixels), NO_CACHE).reason
    )
    print(f"Unusable: {len(pictures) - passed.total()} of {len(pictures)} turned away, not {dict(passed)}")
    refused = sum(bool(model.predict(picture_of(study, photo), study.cache).reason) for photo in photos)
    print(f"Ordinary test photos: {refused} of {len(photos)} turned away")


if __name__ == "__main__":
    main(*sys.argv[1:])
