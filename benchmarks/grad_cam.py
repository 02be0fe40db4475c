"""Does a probe look at what was painted? Pixel AP of one class's map against the abnormal regions.

"severe" is scored on the dorsum photos, inside the tongue, and any other class on the whole lesions photos.
"""

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.data import arguments, dorsum, keyed
from benchmarks.regions import lesions
from tongue_core.domain.arrays import resize, resize_mask
from tongue_core.domain.classes import Label
from tongue_core.jobs.predicting import load_model
from tongue_core.methods.screening.token_cam import token_cam
from tongue_core.metrics.intervals import mean
from tongue_core.networks.features import cached_tokens
from tongue_core.study.models import get_model
from tongue_core.study.store import Study

SIDE = 208

if __name__ == "__main__":
    parser = arguments(__doc__)
    for name in ("study", "model", "diagnosis"):
        parser.add_argument(name)
    options = parser.parse_args()
    study = Study.open(options.study)
    model = load_model(study, get_model(study, options.model))
    weights = model.weights[[model.decision.classes.index(options.diagnosis)]]
    random = np.random.default_rng(0)
    gaussian = np.exp(-(np.linspace(-2, 2, SIDE)[:, None] ** 2 + np.linspace(-2, 2, SIDE) ** 2))
    for name in ("train", "test") if options.diagnosis == "severe" else ("lesions",):
        rows = []
        for pixels, full_mask in lesions(options.data) if name == "lesions" else dorsum(options.data, name):
            mask = resize_mask(full_mask, SIDE, SIDE)
            scored, abnormal = (mask != Label.OTHER) | (name == "lesions"), mask == Label.ABNORMAL
            if abnormal.any():
                tokens = cached_tokens(keyed(pixels), options.cache)
                heads = (weights, random.permuted(weights, axis=1))
                maps = [*(resize(token_cam(tokens, head)[0], SIDE, SIDE) for head in heads), gaussian, scored]
                rows.append([average_precision_score(abnormal[scored], heat[scored]) for heat in maps])
        for title, scores in zip(
            ("Grad-CAM", "Randomised head", "Centred Gaussian", "Chance"), np.array(rows).T, strict=True
        ):
            print(f"{name}, {len(rows)} photos, {title}: {mean(scores, range(len(rows))).estimate()}")
