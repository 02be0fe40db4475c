"""Does the fissure model look at fissures? Pixel AP against the dorsum blue regions, inside the tongue."""

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks.data import arguments, dorsum, keyed
from tongue_core.arrays import resize, resize_mask
from tongue_core.jobs.predicting import load_model
from tongue_core.labels.classes import Label
from tongue_core.metrics.intervals import mean
from tongue_core.networks.features import cached_tokens
from tongue_core.screening.token_cam import token_cam
from tongue_core.study.models import get_model
from tongue_core.study.store import Study

SIDE = 208

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("study", help="with a probe trained on fissure_grades")
    parser.add_argument("model")
    options = parser.parse_args()
    study = Study.open(options.study)
    model = load_model(study, get_model(study, options.model))
    weights = model.weights[[model.decision.classes.index("severe")]]
    random = np.random.default_rng(0)
    gaussian = np.exp(-(np.linspace(-2, 2, SIDE)[:, None] ** 2 + np.linspace(-2, 2, SIDE) ** 2))
    for side in ("train", "test"):
        rows = []
        for pixels, full_mask in dorsum(options.data, side):
            mask = resize_mask(full_mask, SIDE, SIDE)
            tongue, abnormal = mask != Label.OTHER, mask == Label.ABNORMAL
            if abnormal.any():
                tokens = cached_tokens(keyed(pixels), options.cache)
                heads = (weights, random.permuted(weights, axis=1))
                maps = [*(resize(token_cam(tokens, head)[0], SIDE, SIDE) for head in heads), gaussian, tongue]
                rows.append([average_precision_score(abnormal[tongue], heat[tongue]) for heat in maps])
        for title, scores in zip(
            ("Grad-CAM", "Randomised head", "Centred Gaussian", "Chance"), np.array(rows).T, strict=True
        ):
            print(f"{side}, {len(rows)} photos, {title}: {mean(scores, range(len(rows))).estimate()}")
