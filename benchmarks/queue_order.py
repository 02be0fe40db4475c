"""Does labelling the photos that the model is least sure of teach it faster than random order?

Only dorsum training photos are used: 55 to choose from and 25 to score on, drawn anew for each seed.
"""

import numpy as np
from scipy import stats

from benchmarks.data import arguments, dorsum, region_examples
from tongue_core.arrays import Array
from tongue_core.cache import ArrayCache
from tongue_core.examples import RegionExample
from tongue_core.labels.classes import Label
from tongue_core.labels.dots import mask_to_dots
from tongue_core.metrics.regions import overlap
from tongue_core.progress import silent
from tongue_core.regions import dense
from tongue_core.results import RegionPrediction

SEEDS = 8
FIRST, STEP, ROUNDS = 6, 4, 3
SCORED = 25


def doubt(prediction: RegionPrediction) -> float:
    """How many dots are undecided between abnormal and not."""
    abnormal = prediction.dot_probabilities[..., Label.ABNORMAL]
    return float((abnormal * (1 - abnormal)).sum())


def learning_curve(
    pool: list[RegionExample], scored: list[RegionExample], clever: bool, cache: ArrayCache
) -> list[float]:
    count, ious = FIRST, []
    for _ in range(ROUNDS + 1):
        model = dense.load(dense.train(pool[:count], cache=cache, progress=silent, seed=0).parameters)
        truths = [(mask_to_dots(one.load_labels()), one.picture) for one in scored]
        overlaps = [
            overlap(truth, model.predict(picture, cache).dots, Label.ABNORMAL) for truth, picture in truths
        ]
        ious.append(float(np.mean([one.iou or 0 for one in overlaps if one.truth])))
        if clever:
            doubts = [doubt(model.predict(one.picture, cache)) for one in pool[count:]]
            pool = pool[:count] + [pool[count + index] for index in np.argsort(doubts)[::-1]]
        count += STEP
    return ious


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    examples = region_examples(dorsum(options.data, "train"))
    runs = []
    for seed in range(SEEDS):
        order = [examples[index] for index in np.random.default_rng(seed).permutation(len(examples))]
        runs.append(
            [
                learning_curve(order[SCORED:], order[:SCORED], clever, options.cache)
                for clever in (False, True)
            ]
        )
    curves: Array = np.array(runs)
    print("Photos:", [FIRST + STEP * step for step in range(ROUNDS + 1)])
    print(
        "Random:", curves[:, 0].mean(axis=0).round(3), "Least sure first:", curves[:, 1].mean(axis=0).round(3)
    )
    gains = (curves[:, 1] - curves[:, 0])[:, 1:].mean(axis=1)
    low, high = stats.ttest_1samp(gains, 0).confidence_interval()
    print(f"Gain {gains.mean():+.3f} ({low:+.3f} to {high:+.3f}), ahead in {(gains > 0).sum()} of {SEEDS}")
